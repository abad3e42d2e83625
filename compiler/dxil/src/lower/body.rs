//! The state of lowering one function: its values, and the instruction in hand.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_ir::{Args, Builder, Imm, Marks, Op, Opaque, Props, Scalar, ShaderFlags, Type, Value};

use super::resources::Range;
use super::{Symbol, Unit};
use crate::error::{Error, Position, Result};
use crate::llvm::{self, Instruction, Name, Operand, Operation, Ty, Val};

/// What an LLVM value has become.
#[derive(Clone)]
pub(crate) enum Lowered {
    Nothing,
    Value(Value),
    /// A struct that an op gave, field by field. A field that nothing reads may be missing.
    Fields(SmallVec<[Option<Value>; 5]>),
    /// A descriptor in a heap, whose type is not known until it is annotated.
    Heap {
        index: Value,
        marks: Marks,
    },
    /// A library's resource variable, or an element of one, or what is loaded from either.
    Variable {
        range: Range,
        index: Value,
        marks: Marks,
    },
}

impl From<Value> for Lowered {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl FromIterator<Value> for Lowered {
    fn from_iter<I: IntoIterator<Item = Value>>(fields: I) -> Self {
        Self::Fields(fields.into_iter().map(Some).collect())
    }
}

pub(crate) struct Body<'a, 'f> {
    pub unit: &'f mut Unit<'a>,
    /// What is built directly has no marks.
    pub b: Builder<'f>,
    /// Of the instruction in hand, as are `marks` and `used`.
    pub at: Position,
    pub marks: Marks,
    /// One bit for each field of its result that is read.
    pub used: u32,
    /// Whether this is the function that the entry point names.
    pub is_main: bool,
    pub(super) values: FxHashMap<Name<'a>, Lowered>,
    used_fields: FxHashMap<Name<'a>, u32>,
}

impl<'a, 'f> Body<'a, 'f> {
    pub(super) fn new(unit: &'f mut Unit<'a>, b: Builder<'f>, function: &'a llvm::Function<'a>) -> Self {
        let params = function.params.iter().zip(b.func.params());
        let values = params.map(|(&(_, name), &param)| (name, param.into())).collect();
        let is_main = unit.entry.node.get(0).symbol() == Some(function.name);
        Self {
            unit,
            b,
            is_main,
            at: function.at,
            marks: Marks::empty(),
            used: 0,
            values,
            used_fields: used_fields(function),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.at.error(message)
    }

    /// Takes an instruction in hand.
    pub(super) fn begin<T>(&mut self, instruction: &Instruction<'a, T>) {
        self.at = instruction.at;
        self.b.loc = self.unit.locations.of(self.unit.source, instruction);
        self.marks = Marks::empty();
        self.used = instruction.result.and_then(|name| self.used_fields.get(&name)).copied().unwrap_or(0);
    }

    pub(super) fn define(&mut self, name: Option<Name<'a>>, lowered: Lowered) -> Result<()> {
        match name.filter(|&name| self.values.insert(name, lowered).is_some()) {
            Some(name) => Err(self.error(format!("{name} is defined twice"))),
            None => Ok(()),
        }
    }

    pub(super) fn instruction(&mut self, instruction: &'a Instruction<'a, Operation<'a>>) -> Result<()> {
        self.begin(instruction);
        let operation = &instruction.what;
        // Calls are fast unless tagged. Other instructions are precise unless flagged, and a cast cannot be flagged.
        let is_precise = match operation.opcode {
            "call" => instruction.attachment("dx.precise").is_some(),
            _ => !operation.words.contains(&"fast"),
        };
        self.marks.set(Marks::PRECISE, is_precise || self.unit.is_strict);
        let mut lowered = self.operation(operation)?;
        if let (Lowered::Variable { marks, .. }, Some(_)) = (&mut lowered, instruction.attachment("dx.nonuniform")) {
            *marks |= Marks::NON_UNIFORM;
        }
        self.define(instruction.result, lowered)
    }

    fn operation(&mut self, operation: &'a Operation<'a>) -> Result<Lowered> {
        let named = (!matches!(operation.opcode, "alloca" | "getelementptr")).then_some(&operation.ty);
        let mut types = operation.operands.iter().map(|operand| &operand.ty).chain(named);
        self.marks.set(Marks::RELAXED, types.any(|ty| self.is_relaxed(ty)));
        if operation.opcode == "call" {
            return self.call(operation);
        }
        match self.memory_operation(operation)? {
            Some(lowered) => Ok(lowered),
            None => self.value_operation(operation).map(Lowered::from),
        }
    }

    fn call(&mut self, call: &'a Operation<'a>) -> Result<Lowered> {
        match self.unit.symbols.get(call.callee) {
            _ if call.callee.starts_with("dx.op.") => self.dx_op(call),
            _ if call.callee.starts_with("llvm.dbg.") => Ok(Lowered::Nothing),
            _ if call.callee.starts_with("llvm.lifetime.") => self.lifetime_marker(call),
            Some(&Symbol::Function(id, callee)) => {
                let mut args = Args::new();
                for (operand, (ty, _)) in call.operands.iter().zip(&callee.params) {
                    let ty = self.ty(ty)?;
                    args.push(self.value_as(operand, ty)?);
                }
                let result = self.result_type(call)?;
                let inst = self.b.call(id, &args, result.as_slice());
                Ok(result.map_or(Lowered::Nothing, |_| self.b.func.result(inst).into()))
            }
            Some(Symbol::Declared(_)) => self.opaque_call(call, &call.operands, ShaderFlags::empty()),
            _ => Err(self.error(format!("no function is @{}", call.callee))),
        }
    }

    fn result_type(&mut self, call: &Operation<'a>) -> Result<Option<Type>> {
        (call.ty != Ty::Void).then(|| self.ty(&call.ty)).transpose()
    }

    /// A call that the model cannot run, with the effects that its declaration gives it.
    pub fn opaque_call(
        &mut self,
        call: &Operation<'a>,
        args: &'a [Operand<'a>],
        flags: ShaderFlags,
    ) -> Result<Lowered> {
        let has = |attribute| match self.unit.symbols.get(call.callee) {
            Some(Symbol::Declared(callee)) => self.unit.source.attribute(callee, attribute).is_some(),
            _ => false,
        };
        let mut props = match (has("readnone"), has("readonly")) {
            (true, _) => Props::PER_LANE,
            (_, true) => Props::PER_LANE | Props::READS | Props::MAY_TRAP,
            _ => Op::Opaque.info().props,
        };
        if flags.intersects(ShaderFlags::WAVE_OPS | ShaderFlags::USES_DERIVATIVES) {
            props |= Props::CONVERGENT;
        }
        let (args, result) = (self.values(args)?, self.result_type(call)?);
        let opaque = Opaque { name: super::plain_name(call.callee), props, flags };
        let inst = self.b.inst(Op::Opaque, Imm::Opaque(opaque.into()), &args, result.as_slice());
        self.b.func[inst].marks |= self.marks & Marks::RELAXED;
        Ok(result.map_or(Lowered::Nothing, |_| self.b.func.result(inst).into()))
    }

    /// A value that the model cannot compute.
    pub fn unsupported(&mut self, what: &str, args: &[Value], ty: Type) -> Value {
        let opaque = Opaque { name: what.into(), props: Props::PER_LANE, flags: ShaderFlags::empty() };
        self.b.typed(Op::Opaque, Imm::Opaque(Arc::new(opaque)), args, ty)
    }

    pub fn ty(&mut self, ty: &Ty<'a>) -> Result<Type> {
        self.unit.type_map.lower(self.b.types, ty, self.at)
    }

    pub fn is_relaxed(&self, ty: &Ty<'a>) -> bool {
        self.unit.type_map.is_relaxed(ty)
    }

    pub fn lowered(&mut self, operand: &'a Operand<'a>) -> Result<Lowered> {
        match &operand.val {
            Val::Local(name) => {
                let found = self.values.get(name).cloned();
                found.ok_or_else(|| self.error(format!("{name} is not defined on the way here")))
            }
            Val::Global(name) => match (self.unit.symbols.get(name), self.unit.resources.by_symbol(name)) {
                (Some(&(Symbol::Variable(id) | Symbol::Zeros(id))), _) => Ok(self.address(id).into()),
                (_, Some(range)) => Ok(Lowered::Variable { range, index: self.b.i32(0), marks: Marks::empty() }),
                _ => Err(self.error(format!("no variable is @{name}"))),
            },
            Val::Expression(operation) => {
                let marks = self.marks;
                let lowered = self.operation(operation);
                self.marks = marks;
                lowered
            }
            val => {
                let ty = self.ty(&operand.ty)?;
                Ok(Lowered::Value(match (self.unit.type_map.constant(self.b.types, operand, self.at)?, val) {
                    (Some(constant), _) => self.b.func.constant(ty, constant),
                    (None, Val::Members(members)) => self.values(members).map(|parts| self.b.construct(ty, &parts))?,
                    (None, _) => return Err(self.error("expected a constant")),
                }))
            }
        }
    }

    pub fn address(&mut self, id: wavecheck_ir::GlobalId) -> Value {
        let global = &self.unit.globals[id];
        self.b.global(id, global.space, global.ty)
    }

    pub fn value(&mut self, operand: &'a Operand<'a>) -> Result<Value> {
        match self.lowered(operand)? {
            Lowered::Value(value) => Ok(value),
            Lowered::Nothing => Err(self.error("an operand has no value")),
            Lowered::Fields(fields) => {
                let ty = self.ty(&operand.ty)?;
                let parts: Option<Args> = fields.into_iter().collect();
                let parts = parts.ok_or_else(|| self.error("a result's fields do not match its type"))?;
                Ok(self.b.construct(ty, &parts))
            }
            Lowered::Heap { index, .. } | Lowered::Variable { index, .. } => {
                let ty = self.ty(&operand.ty)?;
                Ok(self.unsupported("a resource with no annotation", &[index], ty))
            }
        }
    }

    pub fn values(&mut self, operands: &'a [Operand<'a>]) -> Result<Args> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    /// An operand that flows to a place of type `ty`. LLVM's type does not say what a handle or pointer leads to.
    pub(super) fn value_as(&mut self, operand: &'a Operand<'a>, ty: Type) -> Result<Value> {
        if operand.is_undef() {
            return Ok(self.b.func.undef(ty));
        }
        let value = self.value(operand)?;
        Ok(match (self.b.ty(value), ty) {
            (found, _) if found == ty => value,
            (Type::Handle(_), Type::Handle(_)) => self.unsupported("a handle used as data", &[value], ty),
            (Type::Pointer(_), Type::Pointer(_)) => self.unsupported("a pointer into two spaces", &[value], ty),
            _ => value,
        })
    }

    /// Gives the instruction that defines `value` the marks of the one in hand.
    pub fn marked(&mut self, value: Value) -> Value {
        let computes_float = |body: &Self, inst| {
            let data: &wavecheck_ir::InstData = &body.b.func[inst];
            data.op.has(Props::FLOAT_MATH) || body.b.ty(value).is_float() && data.op.has(Props::CONVERGENT)
        };
        let keeps_precise = self.b.func.def_inst(value).is_some_and(|inst| computes_float(self, inst));
        self.b.mark(value, if keeps_precise { self.marks } else { self.marks - Marks::PRECISE })
    }

    /// An op that does the work of the instruction in hand.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let args: Args = args.iter().map(|&arg| self.extended_for(op, arg)).collect();
        let value = self.b.op(op, &args);
        self.marked(value)
    }

    /// A minimum-precision integer is kept in 32 bits, of which only the low 16 count, because DXC folds it as a
    /// 16-bit one. This fills in the rest for an op that would see them.
    pub fn extended_for(&mut self, op: Op, value: Value) -> Value {
        use Op::*;
        match op {
            _ if !self.marks.contains(Marks::RELAXED) => value,
            SDiv | SRem | SMin | SMax | SLt | SLe | AShr | FirstBitHighSigned => self.extended(value, true),
            UDiv | URem | UMin | UMax | ULt | ULe | LShr | IEq | INe | CountBits | FirstBitHigh | FirstBitLow
            | WaveAllEqual => self.extended(value, false),
            _ => value,
        }
    }

    /// The low 16 bits of a 32-bit integer, extended.
    pub fn extended(&mut self, value: Value, is_signed: bool) -> Value {
        let ty = self.b.ty(value);
        let mut with = |op, value, bits| {
            let constant = self.b.func.splat(ty, bits);
            self.b.op(op, &[value, constant])
        };
        if ty.scalar() != Some(Scalar::I32) {
            value
        } else if is_signed {
            let high = with(Op::Shl, value, 16);
            with(Op::AShr, high, 16)
        } else {
            with(Op::And, value, 0xFFFF)
        }
    }

    /// `value` and a constant of its type, with no marks.
    pub fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.b.func.splat(self.b.ty(value), bits);
        self.b.op(op, &[value, constant])
    }
}

/// Which fields of each struct are read. A buffer load names four, and the rest must not count as accesses.
fn used_fields<'a>(function: &llvm::Function<'a>) -> FxHashMap<Name<'a>, u32> {
    let mut used = FxHashMap::default();
    let mut note = |operand: &Operand<'a>, fields: u32| {
        if let (&Val::Local(name), Ty::Named(_) | Ty::Struct(_)) = (&operand.val, &operand.ty) {
            *used.entry(name).or_default() |= fields;
        }
    };
    for operation in function.operations() {
        let field = operation.operands.get(1).and_then(Operand::int).filter(|_| operation.opcode == "extractvalue");
        let fields = field.and_then(|field| 1u32.checked_shl(field)).unwrap_or(u32::MAX);
        operation.operands.iter().for_each(|operand| note(operand, fields));
    }
    let phis = function.blocks.iter().flat_map(|block| &block.phis);
    phis.flat_map(|phi| phi.what.incoming.values()).for_each(|operand| note(operand, u32::MAX));
    used
}
