//! Mutations of IR, read off the op table. The result always passes the verifier.

use arbitrary::Unstructured;
use wavecheck_ir::{Function, Inst, Marks, Module, Op, Props, Signature, verify};

use super::MAX_MUTATIONS;
use crate::choices::Choices;

type Mutation = fn(&mut Function, Inst, &mut Choices) -> Option<()>;

const MUTATIONS: [Mutation; 5] = [swap_op, swap_operands, change_constant, swap_arms, change_hint];
/// An op is not swapped for one that needs more of its operands.
const RISKY: Props = Props::MAY_TRAP.union(Props::MAY_BE_UNDEFINED);
/// Most mutations do not apply to most instructions.
const ATTEMPTS: usize = 40;

/// `module` with a few random changes.
pub fn mutate_ir(input: &mut Unstructured, module: &Module) -> Module {
    let mut choose = Choices::new(input);
    let mut module = module.clone();
    for _ in 0..choose.between(1, MAX_MUTATIONS) {
        choose.open();
        let id = choose.pick(&module.reachable_functions());
        let insts = module.functions[id].all_insts();
        for _ in 0..ATTEMPTS {
            let Some(inst) = choose.any(&insts) else { break };
            let before = module.functions[id][inst].clone();
            if choose.pick(&MUTATIONS)(&mut module.functions[id], inst, &mut choose).is_some()
                && verify(&module).is_ok()
            {
                break;
            }
            module.functions[id][inst] = before;
        }
    }
    module
}

fn swap_op(function: &mut Function, inst: Inst, choose: &mut Choices) -> Option<()> {
    let old = function[inst].op.info();
    let alike = |op: &Op| {
        let new = op.info();
        (new.signature, new.imm) == (old.signature, old.imm)
            && new.name != old.name
            && old.props.contains(new.props & RISKY)
    };
    matches!(old.signature, Signature::Map(..)).then_some(())?;
    function[inst].op = choose.any(&Op::ALL.iter().copied().filter(alike).collect::<Vec<_>>())?;
    Some(())
}

fn swap_operands(function: &mut Function, inst: Inst, choose: &mut Choices) -> Option<()> {
    let args = &mut function[inst].args;
    let at = choose.below(args.len().checked_sub(1).filter(|&pairs| pairs > 0)?);
    if choose.percent(70) {
        args.swap(at, at + 1)
    } else {
        args[at] = args[at + 1]
    }
    Some(())
}

fn change_constant(function: &mut Function, inst: Inst, choose: &mut Choices) -> Option<()> {
    matches!(function[inst].op.info().signature, Signature::Map(..)).then_some(())?;
    let at = choose.below(function[inst].args.len());
    let ty = function.ty(*function[inst].args.get(at)?);
    let scalar = ty.scalar()?;
    let bits = match scalar.is_float() {
        true => scalar.float_bits(choose.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 0.1])),
        false => choose.pick(&[0, 1, 2, 3, 8, u64::MAX, scalar.mask() >> 1]),
    };
    function[inst].args[at] = function.splat(ty, bits);
    Some(())
}

fn swap_arms(function: &mut Function, inst: Inst, choose: &mut Choices) -> Option<()> {
    let regions = &mut function[inst].regions;
    let at = choose.below(regions.len().checked_sub(1).filter(|&pairs| pairs > 0)?);
    regions.swap(at, at + 1);
    Some(())
}

fn change_hint(function: &mut Function, inst: Inst, choose: &mut Choices) -> Option<()> {
    let data = &mut function[inst];
    let hints = match data.op {
        Op::If | Op::Switch => [Marks::BRANCH, Marks::FLATTEN],
        Op::Loop => [Marks::UNROLL, Marks::DONT_UNROLL],
        _ => return None,
    };
    data.marks =
        if data.marks.intersects(Marks::HINTS) { data.marks - Marks::HINTS } else { data.marks | choose.pick(&hints) };
    Some(())
}
