//! Lowers the LLVM instructions that make and use pointers.

use wavecheck_ir::{AtomicOp, Def, Imm, Marks, Op, Pointer, Space, Type, Value};

use super::{Body, Lowered, Symbol};
use crate::error::Result;
use crate::llvm::{Operand, Operation, Ty, Val};

const ATOMICS: &[(&str, AtomicOp)] = &[
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Add),
    ("and", AtomicOp::And),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("min", AtomicOp::SMin),
    ("max", AtomicOp::SMax),
    ("umin", AtomicOp::UMin),
    ("umax", AtomicOp::UMax),
    ("xchg", AtomicOp::Exchange),
];

impl<'a> Body<'a, '_> {
    /// `None` if the operation is of another family.
    pub(super) fn memory_operation(&mut self, operation: &'a Operation<'a>) -> Result<Option<Lowered>> {
        self.marks.set(Marks::VOLATILE, operation.words.contains(&"volatile"));
        Ok(Some(match (operation.opcode, &*operation.operands) {
            ("alloca", count) if count.iter().all(|count| count.int() == Some(1)) => {
                let ty = self.ty(&operation.ty)?;
                self.b.var(ty).into()
            }
            ("getelementptr", [base, first, path @ ..]) => self.element_pointer(base, first, path)?,
            ("bitcast" | "addrspacecast", [from]) if matches!(from.ty, Ty::Pointer(..)) => {
                self.pointer_cast(from, &operation.ty)?
            }
            ("load", [pointer]) => self.load(pointer, &operation.ty)?,
            ("store", [value, pointer]) => {
                let pointer = self.value(pointer)?;
                let value = self.value_as(value, self.pointer(pointer)?.pointee)?;
                self.store(pointer, value)
            }
            ("atomicrmw", [pointer, value]) => {
                let name = operation.words.last().copied().unwrap_or_default();
                let found = ATOMICS.iter().find(|(known, _)| *known == name);
                let &(_, atomic) = found.ok_or_else(|| self.error(format!("DXIL has no atomic `{name}`")))?;
                let (pointer, value) = (self.value(pointer)?, self.value(value)?);
                let value = if name == "sub" { self.b.op(Op::INeg, &[value]) } else { value };
                self.b.op_with(Op::Atomic, Imm::Atomic(atomic), &[pointer, value]).into()
            }
            ("cmpxchg", operands @ [_, _, _]) => {
                let args = self.values(operands)?;
                let old = self.b.op(Op::CompareExchange, &args);
                let succeeded = (self.used & 2 != 0).then(|| self.b.op(Op::IEq, &[old, args[1]]));
                Lowered::Fields([Some(old), succeeded].into_iter().collect())
            }
            _ => return Ok(None),
        }))
    }

    pub fn pointer(&self, value: Value) -> Result<Pointer> {
        self.b.types.as_pointer(self.b.ty(value)).ok_or_else(|| self.error("expected a pointer"))
    }

    /// A store with the marks of the instruction in hand.
    pub fn store(&mut self, pointer: Value, value: Value) -> Lowered {
        let store = self.b.store(pointer, value);
        self.b.func[store].marks = self.marks - Marks::PRECISE;
        Lowered::Nothing
    }

    fn load(&mut self, pointer: &'a Operand<'a>, ty: &Ty<'a>) -> Result<Lowered> {
        if self.reads_zeros(pointer) {
            let ty = self.ty(ty)?;
            return Ok(self.b.func.splat(ty, 0).into());
        }
        match self.lowered(pointer)? {
            Lowered::Value(pointer) => Ok(self.op(Op::Load, &[pointer]).into()),
            resource @ Lowered::Variable { .. } => Ok(resource),
            _ => Err(self.error("expected a pointer")),
        }
    }

    /// Whether this is the start of a constant of zeros. `-Od` reads one after every statement.
    fn reads_zeros(&self, pointer: &Operand<'a>) -> bool {
        let Val::Expression(address) = &pointer.val else { return false };
        let [Operand { val: Val::Global(name), .. }, path @ ..] = &*address.operands else { return false };
        matches!(self.unit.symbols.get(name), Some(Symbol::Zeros(_))) && path.iter().all(|i| i.int() == Some(0))
    }

    /// The pointer keeps its own space, whatever address space the cast names.
    fn pointer_cast(&mut self, from: &'a Operand<'a>, to: &Ty<'a>) -> Result<Lowered> {
        let (lowered, Ty::Pointer(pointee, _)) = (self.lowered(from)?, to) else {
            return Err(self.error("a pointer can only be cast to a pointer"));
        };
        // Only a lifetime marker takes an `i8*`, and it means the whole variable.
        let (&Lowered::Value(pointer), false) = (&lowered, **pointee == Ty::Int(8)) else { return Ok(lowered) };
        let (space, pointee) = (self.pointer(pointer)?.space, self.ty(pointee)?);
        let ty = self.b.types.pointer(space, pointee);
        Ok(if ty == self.b.ty(pointer) {
            lowered
        } else {
            self.b.typed(Op::PointerCast, Imm::None, &[pointer], ty).into()
        })
    }

    /// Outside its lifetime, and at the start of it, a local variable holds nothing. DXC leaves markers behind on an
    /// array that it has made a global constant, where they mean nothing.
    pub(super) fn lifetime_marker(&mut self, call: &'a Operation<'a>) -> Result<Lowered> {
        let [_, pointer] = &*call.operands else { return Err(self.error("a lifetime marker takes two operands")) };
        if let (false, Lowered::Value(pointer)) = (pointer.is_undef(), self.lowered(pointer)?)
            && self.pointer(pointer)?.space == Space::Local
        {
            let nothing = self.b.func.undef(self.pointer(pointer)?.pointee);
            self.b.store(pointer, nothing);
        }
        Ok(Lowered::Nothing)
    }

    fn element_pointer(
        &mut self,
        base: &'a Operand<'a>,
        first: &'a Operand<'a>,
        path: &'a [Operand<'a>],
    ) -> Result<Lowered> {
        if let Lowered::Variable { range, index, marks } = self.lowered(base)? {
            let index = path.last().map_or(Ok(index), |last| self.index(last))?;
            return Ok(Lowered::Variable { range, index, marks });
        }
        let mut pointer = self.value(base)?;
        if first.int() != Some(0) {
            let distance = self.index(first)?;
            pointer = self.step(pointer, distance);
        }
        for index in path {
            // A vector of one is a scalar in the IR.
            if !matches!(self.pointer(pointer)?.pointee, Type::Num(_, 1)) {
                let index = self.index(index)?;
                pointer = self.b.op(Op::Access, &[pointer, index]);
            }
        }
        Ok(pointer.into())
    }

    /// A pointer to an element of an array, moved along that array.
    fn step(&mut self, pointer: Value, distance: Value) -> Value {
        match *self.b.func.def(pointer) {
            Def::Result(access, _) if self.b.func[access].op == Op::Access => {
                let (array, index) = (self.b.func[access].args[0], self.b.func[access].args[1]);
                let index = self.b.op(Op::IAdd, &[index, distance]);
                self.b.op(Op::Access, &[array, index])
            }
            _ => self.unsupported("pointer arithmetic", &[pointer, distance], self.b.ty(pointer)),
        }
    }
}
