//! `ArithmeticPoisonKHR`, under which a division that would be undefined behaviour only gives poison.

use rspirv::spirv::Op as S;
use wavecheck_ir::{Op, Type, Value};

use super::arithmetic::expand;
use super::body::Body;
use crate::binary::{self, Instruction};
use crate::error::Result;
use crate::pieces::with_bits;
use crate::tables::{self, to_ir};

impl Body<'_, '_> {
    /// `None` for any other instruction, and without the mode. Conversions and shifts never trap in the IR anyway.
    pub fn poisoning_division(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        let is_signed = matches!(inst.op, S::SDiv | S::SRem | S::SMod);
        let divides = is_signed || matches!(inst.op, S::UDiv | S::UMod);
        let Some(scalar) = ty.scalar().filter(|_| divides && self.importer.modes.contains(&binary::ARITHMETIC_POISON))
        else {
            return Ok(None);
        };
        let dividend = self.operand(inst, 0)?;
        let divisor = self.operand(inst, 1)?;
        let b = &mut self.b();
        let mut is_poison = with_bits(b, Op::IEq, divisor, 0);
        if is_signed {
            let ends =
                [with_bits(b, Op::IEq, dividend, 1 << (scalar.bits() - 1)), with_bits(b, Op::IEq, divisor, u64::MAX)];
            let overflows = b.op(Op::And, &ends);
            is_poison = b.op(Op::Or, &[is_poison, overflows]);
        }
        let one = b.func.splat(ty, 1);
        let operands = [dividend, b.op(Op::Select, &[is_poison, one, divisor])];
        let result = match to_ir(tables::CORE, inst.op) {
            Some(op) => Some(b.op(op, &operands)),
            None => expand(b, inst.op, &operands, ty),
        };
        let poison = b.func.undef(ty);
        Ok(result.map(|result| b.op(Op::Select, &[is_poison, poison, result])))
    }
}
