//! `upgrade-memory-model`: moves coherence from resources to accesses, as Vulkan's memory model has it.
//!
//! Legality: every store that may reach a coherent resource is made available, and every load visible; a copy is
//! both a load and a store. `modf` and `frexp` cannot carry the mark, so their pointer forms become a result and a
//! store first.

use wavecheck_ir::{Coherence, Imm, Inst, Marks, Module, Op, Space, Value};

use crate::analysis::Object;
use crate::editor::{Edit, Editor, edit_functions};
use crate::{Context, Fault, PassError};

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let mut changed = edit_functions(module, context, |e| {
        let of_any = e.env.resources.values().fold(Marks::empty(), |marks, it| marks | marks_of(it.coherence));
        e.rewrite(|e, inst| {
            let (access, edit) = split_store(e, inst).map_or((inst, Edit::Keep), |store| (store, Edit::Remove));
            mark(e, access, of_any);
            edit
        });
    });
    for resource in module.resources.values_mut().filter(|resource| !marks_of(resource.coherence).is_empty()) {
        resource.coherence = Coherence::PerAccess;
        changed = true;
    }
    Ok(changed)
}

/// The marks that the accesses to a resource need between them.
fn marks_of(coherence: Coherence) -> Marks {
    match coherence {
        Coherence::Group | Coherence::PerAccess => Marks::empty(),
        Coherence::Coherent => Marks::AVAILABLE | Marks::VISIBLE,
        Coherence::Volatile => Marks::AVAILABLE | Marks::VISIBLE | Marks::VOLATILE,
    }
}

/// Rewrites the pointer form of `modf` or `frexp`, and gives its store.
fn split_store(e: &mut Editor, inst: Inst) -> Option<Inst> {
    let op = match e.b.func[inst].op {
        Op::ModfStore => Op::Modf,
        Op::FrexpStore => Op::Frexp,
        _ => return None,
    };
    let args = e.args(inst);
    let first = e.b.op_with(op, Imm::None, &args[..1]);
    e.replace_inst(inst, first);
    let second = e.b.func[e.b.func.def_inst(first)?].results[1];
    Some(e.b.store(args[1], second))
}

fn mark(e: &mut Editor, access: Inst, of_any: Marks) {
    let halves = (Marks::AVAILABLE, Marks::VISIBLE);
    let (store, load) = if e.fault(Fault::AvailabilityAndVisibilitySwapped) { (halves.1, halves.0) } else { halves };
    let needs = |pointer: Value, half: Marks| match Object::of(e.b.func, e.b.types, pointer) {
        Object::Resource(resource) => marks_of(e.env.resources[resource].coherence) & (half | Marks::VOLATILE),
        Object::Any(Space::Buffer) => of_any & (half | Marks::VOLATILE),
        _ => Marks::empty(),
    };
    let data = &e.b.func[access];
    let marks = match data.op {
        Op::Store | Op::ImageStore => needs(data.args[0], store),
        Op::Load | Op::ImageLoad => needs(data.args[0], load),
        Op::CopyMemory => needs(data.args[0], store) | needs(data.args[1], load),
        _ => return,
    };
    e.changed |= !data.marks.contains(marks);
    e.b.func[access].marks |= marks;
}
