//! What may run where it did not run before.

use wavecheck_ir::{Constant, Def, Function, Inst, Op, Props, ShaderFlags, Value};

use super::Aliases;
use crate::editor::Editor;

/// How many instructions one question may look at.
const BUDGET: u32 = 48;

/// Whether an instruction has no effect, reads nothing that changes, cannot trap and ignores the other lanes.
pub(crate) fn is_speculatable(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    let harmless =
        Props::MAY_BE_UNDEFINED | Props::COMMUTATIVE | Props::ASSOCIATIVE | Props::FLOAT_MATH | Props::PER_LANE;
    let constant = || function.as_bits(data.args[1]).zip(function.ty(data.args[1]).scalar());
    match data.op {
        Op::UDiv | Op::URem => constant().is_some_and(|(divisor, _)| divisor != 0),
        Op::SDiv | Op::SRem => constant().is_some_and(|(divisor, scalar)| divisor != 0 && divisor != scalar.mask()),
        op => harmless.contains(op.info().props),
    }
}

pub(crate) fn takes_derivatives(op: Op) -> bool {
    op.info().flags.contains(ShaderFlags::USES_DERIVATIVES)
}

/// Whether a value is certain not to be undefined, so that a branch may test it.
pub(crate) fn is_defined(e: &Editor, aliases: &Aliases, value: Value) -> bool {
    Prover { e, aliases, budget: BUDGET }.defined(value)
}

/// Whether a load through a pointer is certain not to be undefined behaviour.
pub(crate) fn is_safe_address(e: &Editor, aliases: &Aliases, pointer: Value) -> bool {
    Prover { e, aliases, budget: BUDGET }.safe_address(pointer)
}

struct Prover<'e, 'a> {
    e: &'e Editor<'a>,
    aliases: &'e Aliases,
    budget: u32,
}

impl Prover<'_, '_> {
    /// The instruction behind a value, while the budget lasts.
    fn step(&mut self, value: Value) -> Option<Inst> {
        self.budget = self.budget.checked_sub(1)?;
        self.e.b.func.def_inst(value)
    }

    fn defined(&mut self, value: Value) -> bool {
        let function: &Function = self.e.b.func;
        let Some(inst) = self.step(value) else {
            return function.as_constant(value).is_some_and(|constant| *constant != Constant::Undef);
        };
        let data = &function[inst];
        let total = match data.op {
            Op::Load => {
                let pointer = data.args[0];
                let is_payload = self
                    .e
                    .b
                    .types
                    .as_pointer(function.ty(pointer))
                    .is_some_and(|it| it.space == wavecheck_ir::Space::Payload);
                return !is_payload && self.aliases.mutable(self.e, pointer).is_none() && self.safe_address(pointer);
            }
            Op::Shl | Op::LShr | Op::AShr => is_shift_count(function, data.args[1]),
            op => is_speculatable(function, inst) && !op.has(Props::MAY_BE_UNDEFINED),
        };
        total && data.args.iter().all(|&arg| self.defined(arg))
    }

    fn safe_address(&mut self, pointer: Value) -> bool {
        let (function, types): (&Function, _) = (self.e.b.func, &self.e.b.types);
        let Some(inst) = self.step(pointer) else { return matches!(function.def(pointer), Def::Global(_)) };
        let data = &function[inst];
        let below =
            |value: Value, limit: Option<u32>| function.as_bits(value).zip(limit).is_some_and(|(i, n)| i < n.into());
        match (data.op, &data.imm) {
            (Op::Var, _) => true,
            (Op::Access, _) => {
                let members = types.as_pointer(function.ty(data.args[0])).and_then(|it| types.member_count(it.pointee));
                below(data.args[1], members) && self.safe_address(data.args[0])
            }
            // An offset that is not a constant might be misaligned.
            (Op::BufferPtr, _) => {
                function.as_bits(data.args[2]).is_some()
                    && self.defined(data.args[1])
                    && self.safe_address(data.args[0])
            }
            // Any one descriptor of an array may be left unbound.
            (Op::Handle, &wavecheck_ir::Imm::Resource(resource)) => {
                below(data.args[0], self.e.env.resources[resource].count.filter(|&count| count == 1))
            }
            _ => false,
        }
    }
}

/// Whether a value is a constant below its own width, or masked by one.
fn is_shift_count(function: &Function, count: Value) -> bool {
    let mask = function.def_inst(count).filter(|&inst| function[inst].op == Op::And).map(|inst| function[inst].args[1]);
    let most = function.as_bits(mask.unwrap_or(count));
    most.zip(function.ty(count).scalar()).is_some_and(|(most, scalar)| most < scalar.bits().into())
}
