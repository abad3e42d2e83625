//! Passes over variables, loads and stores.

pub(crate) mod copy_propagate;
pub(crate) mod dse;
pub(crate) mod mem2reg;
pub(crate) mod narrow;
pub(crate) mod sink;
pub(crate) mod sroa;

use wavecheck_ir::Op;

use crate::editor::{Edit, Editor};

/// Applies the replacements of one pointer by another, and gives each `access` the type that its new base implies.
fn retype_accesses(e: &mut Editor, keep: impl Fn(wavecheck_ir::Inst) -> bool) {
    e.rewrite(|e, inst| {
        if let (Op::Access, &[base, index]) = (e.b.func[inst].op, &e.b.func[inst].args[..]) {
            let member = e.b.func.as_bits(index).unwrap_or(0) as u32;
            if let Some(ty) = e.b.types.member_pointer(e.b.func.ty(base), member) {
                e.b.func.set_type(e.b.func.result(inst), ty);
            }
        }
        if keep(inst) { Edit::Keep } else { Edit::Remove }
    });
}
