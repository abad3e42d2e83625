//! Lowers the LLVM instructions that only compute: arithmetic, comparisons, casts, vectors and aggregates.

use wavecheck_ir::{Imm, Marks, Op, Scalar, Type, Value};

use super::{Body, Lowered};
use crate::error::Result;
use crate::llvm::{Operand, Operation, Val};

const BINARY: &[(&str, Op)] = &[
    ("fadd", Op::FAdd),
    ("fmul", Op::FMul),
    ("fsub", Op::FSub),
    ("fdiv", Op::FDiv),
    ("frem", Op::FRem),
    ("add", Op::IAdd),
    ("sub", Op::ISub),
    ("mul", Op::IMul),
    ("udiv", Op::UDiv),
    ("sdiv", Op::SDiv),
    ("urem", Op::URem),
    ("srem", Op::SRem),
    ("shl", Op::Shl),
    ("lshr", Op::LShr),
    ("ashr", Op::AShr),
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
];

const POISON_FLAGS: &[(&str, Marks)] = &[("nsw", Marks::SIGNED), ("nuw", Marks::LOSSLESS), ("exact", Marks::LOSSLESS)];

/// How a predicate is had from an op.
#[derive(Clone, Copy)]
enum Form {
    Plain,
    Swapped,
    Not,
    NotSwapped,
}

const INT_PREDICATES: &[(&str, Op, Form)] = &[
    ("eq", Op::IEq, Form::Plain),
    ("ne", Op::INe, Form::Plain),
    ("ult", Op::ULt, Form::Plain),
    ("ule", Op::ULe, Form::Plain),
    ("ugt", Op::ULt, Form::Swapped),
    ("uge", Op::ULe, Form::Swapped),
    ("slt", Op::SLt, Form::Plain),
    ("sle", Op::SLe, Form::Plain),
    ("sgt", Op::SLt, Form::Swapped),
    ("sge", Op::SLe, Form::Swapped),
];

const FLOAT_PREDICATES: &[(&str, Op, Form)] = &[
    ("oeq", Op::FEq, Form::Plain),
    ("one", Op::FOrderedNe, Form::Plain),
    ("olt", Op::FLt, Form::Plain),
    ("ole", Op::FLe, Form::Plain),
    ("ogt", Op::FLt, Form::Swapped),
    ("oge", Op::FLe, Form::Swapped),
    ("une", Op::FNe, Form::Plain),
    ("ueq", Op::FOrderedNe, Form::Not),
    ("ult", Op::FLe, Form::NotSwapped),
    ("ule", Op::FLt, Form::NotSwapped),
    ("ugt", Op::FLe, Form::Not),
    ("uge", Op::FLt, Form::Not),
];

impl<'a> Body<'a, '_> {
    pub(super) fn value_operation(&mut self, operation: &'a Operation<'a>) -> Result<Value> {
        let binary = BINARY.iter().find(|(name, _)| *name == operation.opcode);
        match (operation.opcode, &*operation.operands, binary) {
            (_, [a, b], Some(&(_, op))) => self.binary(op, a, b, &operation.words),
            ("icmp" | "fcmp", [a, b], _) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.compare(operation.words.last().copied().unwrap_or_default(), a, b)
            }
            ("select", [condition, a, b], _) => {
                let (condition, a) = (self.value(condition)?, self.value(a)?);
                let b = self.value_as(b, self.b.ty(a))?;
                Ok(self.op(Op::Select, &[condition, a, b]))
            }
            ("extractvalue", [whole, path @ ..], _) => self.extract_value(whole, path),
            ("insertvalue", [whole, part, path @ ..], _) => {
                let (whole, part) = (self.value(whole)?, self.value(part)?);
                self.insert_value(whole, part, path)
            }
            ("extractelement", [vector, index], _) => {
                let vector = self.value(vector)?;
                Ok(match self.component_index(vector, index) {
                    Some(index) => self.b.extract(vector, index),
                    None => self.index(index).map(|index| self.b.op(Op::ExtractDynamic, &[vector, index]))?,
                })
            }
            ("insertelement", [vector, part, index], _) => {
                let (vector, part) = (self.value(vector)?, self.value(part)?);
                Ok(match self.component_index(vector, index) {
                    Some(index) => self.b.insert(vector, index, part),
                    None => self.index(index).map(|index| self.b.op(Op::InsertDynamic, &[vector, part, index]))?,
                })
            }
            ("shufflevector", [a, b, mask], _) => self.shuffle(a, b, mask),
            (opcode, [from], None) => self.cast(opcode, from, operation),
            (opcode, ..) => Err(self.error(format!("`{opcode}` with these operands is not a DXIL instruction"))),
        }
    }

    fn binary(&mut self, op: Op, a: &'a Operand<'a>, b: &'a Operand<'a>, flags: &[&str]) -> Result<Value> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        let scalar = self.b.ty(a).scalar().unwrap_or(Scalar::I32);
        Ok(match op {
            Op::IAdd | Op::ISub if scalar == Scalar::Bool => self.op(Op::Xor, &[a, b]),
            Op::IMul if scalar == Scalar::Bool => self.op(Op::And, &[a, b]),
            Op::FSub if self.b.func.as_bits(a) == Some(scalar.float_bits(-0.0)) => self.op(Op::FNeg, &[b]),
            _ => {
                let result = self.op(op, &[a, b]);
                let poisoning = POISON_FLAGS.iter().filter(|row| flags.contains(&row.0));
                self.b.mark(result, poisoning.map(|row| row.1).collect())
            }
        })
    }

    fn compare(&mut self, predicate: &str, mut a: Value, mut b: Value) -> Result<Value> {
        let ty = self.b.ty(a);
        let table = if ty.is_float() { FLOAT_PREDICATES } else { INT_PREDICATES };
        let Some(&(_, op, form)) = table.iter().find(|(name, ..)| *name == predicate) else {
            return match predicate {
                "true" | "false" => Ok(self.b.func.splat(ty.with_scalar(Scalar::Bool), (predicate == "true").into())),
                "ord" | "uno" => {
                    let (test, both) = if predicate == "ord" { (Op::FEq, Op::And) } else { (Op::FNe, Op::Or) };
                    let tests = [a, b].map(|operand| self.op(test, &[operand, operand]));
                    Ok(self.b.op(both, &tests))
                }
                _ => Err(self.error(format!("`{predicate}` is not a way to compare these operands"))),
            };
        };
        if ty.scalar() == Some(Scalar::Bool) && !matches!(op, Op::IEq | Op::INe) {
            [a, b] = [a, b].map(|bit| self.resize(bit, Scalar::I32, predicate.starts_with('s')));
        }
        let result = self.op(op, &if matches!(form, Form::Swapped | Form::NotSwapped) { [b, a] } else { [a, b] });
        Ok(if matches!(form, Form::Not | Form::NotSwapped) { self.b.op(Op::Not, &[result]) } else { result })
    }

    /// An integer or boolean at another width.
    pub fn resize(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let from = self.b.ty(value).scalar().map_or(0, Scalar::bits);
        match from.cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.b.convert(if is_signed { Op::SExt } else { Op::ZExt }, value, to),
            std::cmp::Ordering::Greater if to == Scalar::Bool => {
                let low = self.with_constant(Op::And, value, 1);
                self.with_constant(Op::INe, low, 0)
            }
            std::cmp::Ordering::Greater => self.b.convert(Op::Trunc, value, to),
        }
    }

    /// An integer operand, with all its bits meaningful.
    pub fn integer(&mut self, operand: &'a Operand<'a>, is_signed: bool) -> Result<Value> {
        let value = self.value(operand)?;
        Ok(if self.is_relaxed(&operand.ty) { self.extended(value, is_signed) } else { value })
    }

    /// An integer operand of any width, as an `i32`.
    pub fn index(&mut self, operand: &'a Operand<'a>) -> Result<Value> {
        match operand.int() {
            Some(constant) => Ok(self.b.i32(constant)),
            None => self.integer(operand, true).map(|index| self.resize(index, Scalar::I32, true)),
        }
    }

    fn cast(&mut self, opcode: &str, from: &'a Operand<'a>, operation: &Operation<'a>) -> Result<Value> {
        let unknown = self.error(format!("`{opcode}` to this type is not a DXIL instruction"));
        let Ok(ty @ Type::Num(to, _)) = self.ty(&operation.ty) else { return Err(unknown) };
        let is_signed = opcode.starts_with('s');
        let value = if matches!(opcode, "zext" | "sext" | "uitofp" | "sitofp") {
            self.integer(from, is_signed)?
        } else {
            self.value(from)?
        };
        let result = match opcode {
            "trunc" | "zext" | "sext" => self.resize(value, to, is_signed),
            "fptrunc" | "fpext" if self.b.ty(value) == ty => value,
            "fptrunc" | "fpext" => self.b.convert(Op::FConvert, value, to),
            "fptoui" | "fptosi" => {
                let op = if opcode == "fptosi" { Op::FToS } else { Op::FToU };
                let whole = self.b.convert(op, value, if to == Scalar::Bool { Scalar::I32 } else { to });
                self.resize(whole, to, false)
            }
            "uitofp" | "sitofp" => {
                let is_bool = self.b.ty(value).scalar() == Some(Scalar::Bool);
                let whole = if is_bool { self.resize(value, Scalar::I32, is_signed) } else { value };
                self.b.convert(if is_signed { Op::SToF } else { Op::UToF }, whole, to)
            }
            "bitcast" if self.marks.contains(Marks::RELAXED) => self.relaxed_bitcast(value, ty),
            "bitcast" => self.b.bitcast(value, ty),
            _ => return Err(unknown),
        };
        // Where only the precision changes, a copy carries the mark.
        Ok(if result == value { self.op(Op::Copy, &[value]) } else { self.marked(result) })
    }

    /// Between the 32-bit stand-ins for `half` and `i16`.
    fn relaxed_bitcast(&mut self, value: Value, to: Type) -> Value {
        self.b.op(if to.is_float() { Op::F16BitsToF32 } else { Op::F32ToF16Bits }, &[value])
    }

    fn member_index(&self, index: &Operand<'_>) -> Result<u32> {
        index.int().ok_or_else(|| self.error("the index of a member must be a constant"))
    }

    fn extract_value(&mut self, whole: &'a Operand<'a>, path: &[Operand<'_>]) -> Result<Value> {
        if let (Lowered::Fields(fields), [index]) = (self.lowered(whole)?, path) {
            let field = fields.get(self.member_index(index)? as usize).copied().flatten();
            return field.ok_or_else(|| self.error("the result has no such field"));
        }
        let mut value = self.value(whole)?;
        for index in path {
            value = self.b.op_with(Op::Extract, Imm::Index(self.member_index(index)?), &[value]);
        }
        Ok(self.marked(value))
    }

    fn insert_value(&mut self, whole: Value, part: Value, path: &[Operand<'_>]) -> Result<Value> {
        let mut steps = Vec::new();
        for index in path {
            let outer = steps.last().map_or(whole, |&(outer, index)| self.b.extract(outer, index));
            steps.push((outer, self.member_index(index)?));
        }
        Ok(steps.into_iter().rfold(part, |part, (outer, index)| self.b.insert(outer, index, part)))
    }

    /// The index of a component, where it is known and in range.
    fn component_index(&self, vector: Value, index: &Operand<'_>) -> Option<u32> {
        let width = self.b.ty(vector).width();
        if width == 1 { Some(0) } else { index.int().filter(|&index| index < width.into()) }
    }

    fn shuffle(&mut self, a: &'a Operand<'a>, b: &'a Operand<'a>, mask: &Operand<'a>) -> Result<Value> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        // An undefined component may be any.
        let components: Vec<u16> = match &mask.val {
            Val::Members(members) => members.iter().map(|member| member.int().unwrap_or(0) as u16).collect(),
            _ => vec![0; self.ty(&mask.ty)?.width().into()],
        };
        let width = self.b.ty(a).width();
        Ok(match *components {
            [only] => self.b.extract(if only < width { a } else { b }, (only % width).into()),
            _ => self.b.op_with(Op::Shuffle, Imm::Components(components.into()), &[a, b]),
        })
    }
}
