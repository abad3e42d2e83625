//! `merge-return`: leaves a function with one return, at its end.
//!
//! Legality: the body goes in one scope, and each return becomes an exit from it, however deep. No flag is tested, so
//! nothing runs after a return was taken, and no loop goes round again.

use crate::editor::Editor;
use crate::fault::{Fault, wrong};

pub(crate) fn run(e: &mut Editor) {
    let body = e.b.func.body;
    let mut returns = super::returns(e.b.func, body);
    let Some(&(_, last)) = returns.last().filter(|_| returns.iter().any(|it| it.0 != body)) else { return };
    if e.fault(Fault::MergeReturnSpinsOuterLoop) {
        returns.retain(|&(_, inst)| wrong::keep_looping(e, inst).is_none());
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
