//! Passes over loops. Every exit from a loop is dedicated and every value leaves it as a result, by construction of
//! the IR, so copying a loop or its body is a local edit.

pub(crate) mod licm;
pub(crate) mod peel;
pub(crate) mod unroll;
pub(crate) mod unswitch;

use wavecheck_ir::{Args, Cloner, Imm, Inst, Op, Value};

use crate::Fault;
use crate::analysis::Loop;
use crate::editor::Editor;

/// A branch of a loop, with the arm that it is known to take.
type Decision = (Inst, usize);

fn has_loops(e: &Editor) -> bool {
    e.any(|data| data.op == Op::Loop)
}

/// Leaves only the known arm of each decided branch in a copy.
fn decide(e: &mut Editor, cloner: &Cloner, decisions: &[Decision]) {
    for &(branch, arm) in decisions {
        let copy = cloner.labels[&branch];
        e.make_scope(copy, e.b.func[copy].regions[arm]);
    }
}

/// Appends one iteration of a loop, starting from `params`, whose exits leave `outer` instead. Gives the parameters
/// of the next iteration.
fn append_iteration(e: &mut Editor, the_loop: &Loop, params: &[Value], outer: Inst, decisions: &[Decision]) -> Args {
    let originals = e.b.func[the_loop.body].params.clone();
    let mut cloner = Cloner::default();
    cloner.values.extend(originals.iter().copied().zip(params.iter().copied()));
    let insts = cloner.clone_insts(None, e.b.func, the_loop.body);

    e.scaffolding(the_loop.inst);
    let iteration = e.b.scope(&e.types_of(params));
    let region = e.b.func[iteration].regions[0];
    e.b.func[region].insts = insts;
    let mut copies = Vec::with_capacity(the_loop.insts.len());
    e.b.func.walk(region, &mut |copy| copies.push(copy));
    let dangles = e.fault(Fault::UnrollDanglingHeaderPhi);
    for (copy, &original) in copies.into_iter().zip(&the_loop.insts) {
        if e.b.func[copy].label() != Some(the_loop.inst) {
            continue;
        }
        if e.b.func[copy].op == Op::Exit {
            e.b.func[copy].imm = Imm::Label(outer);
        } else {
            let passed = e.args(copy).into_iter().zip(e.args(original));
            let passed = passed.map(|(new, old)| if dangles && originals.contains(&old) { old } else { new });
            e.make_exit(copy, iteration, passed.collect());
        }
    }
    decide(e, &cloner, decisions);
    e.results(iteration)
}

/// Appends a scope that takes over a loop's results, and points the builder into it.
fn open_outer_scope(e: &mut Editor, the_loop: &Loop) -> Inst {
    e.scaffolding(the_loop.inst);
    let (outer, results) = (e.b.scope(&[]), e.results(the_loop.inst));
    e.b.func.set_results(outer, results);
    e.b.func.set_results(the_loop.inst, Args::new());
    e.b.region = e.b.func[outer].regions[0];
    outer
}
