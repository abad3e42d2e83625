//! Passes that reshape branches.

pub(crate) mod if_conversion;
pub(crate) mod simplify;
mod tails;
pub(crate) mod threading;

use wavecheck_ir::{Args, Cloner, Inst, Props, Region, Value};

use crate::editor::Editor;

/// What stops an instruction from being copied onto each path into it.
const UNCLONABLE: Props =
    Props::CONSTRUCT.union(Props::TERMINATOR).union(Props::CONVERGENT).union(Props::NO_DUPLICATE).union(Props::UNIQUE);

/// Copies `run`, which follows a construct, to just before the exit from it that ends `region`. Gives what each of
/// `wanted` is on that path.
fn copy_before_exit(e: &mut Editor, region: Region, results: &[Value], run: &[Inst], wanted: &[Value]) -> Args {
    let Some(exit) = e.b.func[region].insts.pop() else { return Args::new() };
    let mut cloner = Cloner::default();
    cloner.values.extend(results.iter().copied().zip(e.args(exit)));
    for &inst in run {
        let copy = cloner.clone_inst(None, e.b.func, inst);
        e.b.func[region].insts.push(copy);
    }
    e.b.func[region].insts.push(exit);
    e.changed = true;
    wanted.iter().map(|&value| cloner.value(value)).collect()
}
