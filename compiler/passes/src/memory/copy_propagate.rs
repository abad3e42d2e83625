//! `copy-propagate-arrays`: reads an array or struct from where it was copied from, and drops the copy.
//!
//! Legality: the variable is written once, whole, and otherwise only read. The copy comes before every use of it on
//! every path, and nothing can write the source until the last read is over.

use wavecheck_ir::{Function, Inst, Op, Props, SecondaryMap, Type, Value};

use crate::Fault;
use crate::analysis::{Accesses, Aliases, Tree, Users};
use crate::editor::Editor;

struct Analyses {
    tree: Tree,
    users: Users,
    aliases: Aliases,
    writes: Accesses,
}

pub(crate) fn run(e: &mut Editor) {
    let is_candidate = |data: &wavecheck_ir::InstData| {
        let pointer =
            data.results.first().filter(|_| data.op == Op::Var).and_then(|&it| e.b.types.as_pointer(e.b.ty(it)));
        pointer.is_some_and(|pointer| matches!(pointer.pointee, Type::Aggregate(_)))
    };
    if !e.any(is_candidate) {
        return;
    }
    let (tree, aliases) = (Tree::new(e.b.func), Aliases::new(e));
    let (users, writes) = (Users::new(e.b.func, &tree.order), Accesses::new(e, &tree, &aliases, Props::WRITES));
    let analyses = Analyses { tree, users, aliases, writes };
    let vars = analyses.tree.order.iter().copied().filter(|&inst| is_candidate(&e.b.func[inst]));
    let mut copies: Vec<(Inst, Inst, Value)> = vars.filter_map(|var| analyses.only_copy(e, var)).collect();

    let mut dropped = SecondaryMap::<Inst, bool>::new();
    copies.iter().for_each(|&(var, ..)| dropped[var] = true);
    // A copy of a copy would outlast the reads that were checked for the first. It waits for the next run.
    copies.retain(|&(.., source)| {
        !e.b.func.def_inst(crate::analysis::root_pointer(e.b.func, source)).is_some_and(|it| dropped[it])
    });
    dropped.clear();
    for (var, copy, source) in copies {
        (dropped[var], dropped[copy]) = (true, true);
        e.replace(e.b.func.result(var), source);
    }
    if e.changed {
        super::retype_accesses(e, |inst| !dropped[inst]);
    }
}

impl Analyses {
    /// A variable, the one instruction that writes it, and the pointer that can take its place.
    fn only_copy(&self, e: &Editor, var: Inst) -> Option<(Inst, Inst, Value)> {
        let function: &Function = e.b.func;
        let address = function.result(var);
        let (copy, 0) = self.users.of(address).next()? else { return None };
        let (read, source) = match function[copy].op {
            Op::CopyMemory => (copy, function[copy].args[1]),
            Op::Store => {
                let load = function.def_inst(function[copy].args[1]).filter(|&it| function[it].op == Op::Load)?;
                (load, function[load].args[0])
            }
            _ => return None,
        };
        let block_end = self.tree.region_end(self.tree.region(copy)?);
        let (since, mut last) = (self.tree.time(read), 0);
        let mut uses: Vec<(Inst, usize)> = self.users.of(address).skip(1).collect();
        while let Some((user, position)) = uses.pop() {
            match (function[user].op, position) {
                _ if self.tree.time(user) >= block_end && !e.fault(Fault::CopyForwardedPastDominance) => return None,
                (Op::Access, _) => uses.extend(self.users.of(function.result(user))),
                (Op::Load, _) | (Op::CopyMemory, 1) => last = last.max(self.tree.horizon(user, since) + 1),
                _ => return None,
            }
        }
        let is_stable = self.aliases.is_plain_through(e, read, source)
            && self.aliases.mutable(e, source).is_none_or(|object| !self.writes.between(object, since, last));
        (is_stable && source != address).then_some((var, copy, source))
    }
}
