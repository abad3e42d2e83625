//! Passes over calls and returns.

pub(crate) mod fix_args;
pub(crate) mod inline;
pub(crate) mod merge_return;
pub(crate) mod wrap_kill;

use wavecheck_ir::{Args, Function, Imm, Inst, Marks, Op, Region, Type};

use crate::editor::Editor;

/// A `return`, with the region that it ends.
type Return = (Region, Inst);

/// The returns under a region.
fn returns(function: &Function, region: Region) -> Vec<Return> {
    fn collect(function: &Function, region: Region, found: &mut Vec<Return>) {
        for &inst in &function[region].insts {
            function[inst].regions.iter().for_each(|&nested| collect(function, nested, found));
            found.extend((function[inst].op == Op::Return).then_some((region, inst)));
        }
    }
    let mut found = Vec::new();
    collect(function, region, &mut found);
    found
}

fn returns_only_at_end(function: &Function) -> bool {
    matches!(returns(function, function.body)[..], [(region, _)] if region == function.body)
}

/// The values of a return that is about to go. If it is a root of `precise`, copies just before it take that over.
fn returned_values(e: &mut Editor, (region, inst): Return) -> Args {
    let mut values = e.args(inst);
    if e.env.pending && e.b.func[inst].marks.contains(Marks::PRECISE) {
        e.b.func[region].insts.pop();
        e.b.rewriting(inst).region = region;
        values.iter_mut().for_each(|value| *value = e.precise_copy(*value));
        e.b.append(inst);
    }
    values
}

/// Appends a scope around `body`, whose returns become exits from it.
fn enclose(e: &mut Editor, body: Region, returns: &[Return], results: &[Type]) -> Inst {
    let scope = e.b.construct_inst(Op::Scope, Imm::None, &[], 0, results);
    e.b.func[scope].regions.push(body);
    for &(region, inst) in returns {
        let values = returned_values(e, (region, inst));
        e.make_exit(inst, scope, values);
    }
    scope
}
