//! `merge-return`: leaves a function with one return, at its end.
//!
//! Legality: the body goes in one scope, and each return becomes an exit from it, however deep. No flag is tested, so
//! nothing runs after a return was taken, and no loop goes round again.

use wavecheck_ir::{Imm, Op};

use crate::Fault;
use crate::analysis::Tree;
use crate::editor::Editor;

pub(crate) fn run(e: &mut Editor) {
    let body = e.b.func.body;
    let mut returns = super::returns(e.b.func, body);
    let Some(&(_, last)) = returns.last().filter(|_| returns.iter().any(|it| it.0 != body)) else { return };
    if e.fault(Fault::MergeReturnSpinsOuterLoop) {
        let tree = Tree::new(e.b.func);
        returns.retain(|&(_, inst)| keep_looping(e, &tree, inst).is_none());
    }
    let inner = e.b.func.new_region();
    e.b.func[inner].insts = e.take(body);
    returns.iter_mut().filter(|it| it.0 == body).for_each(|it| it.0 = inner);
    e.scaffolding(last);
    let scope = super::enclose(e, inner, &returns, &e.b.func.result_types.clone());
    e.scaffolding(last);
    e.b.region = body;
    e.b.ret(&e.results(scope));
}

/// The faulty way out of a loop: it skips the rest of the iteration, the counter's update included.
fn keep_looping(e: &mut Editor, tree: &Tree, inst: wavecheck_ir::Inst) -> Option<()> {
    let the_loop = tree.ancestors(inst).find(|&around| e.b.func[around].op == Op::Loop)?;
    let params = e.b.func[e.b.func[the_loop].regions[0]].params.clone();
    let data = &mut e.b.func[inst];
    (data.op, data.imm, data.args) = (Op::Repeat, Imm::Label(the_loop), params);
    e.changed = true;
    Some(())
}
