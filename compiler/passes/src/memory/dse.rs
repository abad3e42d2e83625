//! `dse`: removes a store that is overwritten, or that nothing reads, or that writes back what is already there.
//!
//! Legality: the second store is certain to follow the first, and nothing between them can read the memory: no load
//! that may alias, and for memory that other threads see, no barrier, call or `discard`. Coherent and volatile
//! stores stay.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Constant, Inst, Op, Props, Region, Space, Value};

use crate::analysis::{Accesses, Aliases, Object, Tree};
use crate::editor::Editor;

struct Eliminator {
    tree: Tree,
    aliases: Aliases,
    reads: Accesses,
    writes: Accesses,
}

pub(crate) fn run(e: &mut Editor) {
    if e.any(|data| data.op == Op::Store) {
        let (tree, aliases) = (Tree::new(e.b.func), Aliases::new(e));
        let [reads, writes] = [Props::READS, Props::WRITES].map(|effect| Accesses::new(e, &tree, &aliases, effect));
        Eliminator { tree, aliases, reads, writes }.region(e, e.b.func.body);
    }
}

impl Eliminator {
    /// Works backwards. Gives the time just inside the outermost construct that a jump in it names; 0 if it returns.
    fn region(&self, e: &mut Editor, region: Region) -> u32 {
        // The time of the next store through each pointer.
        let mut overwritten = FxHashMap::<Value, u32>::default();
        let mut reach = u32::MAX;
        let mut insts = std::mem::take(&mut e.b.func[region].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let (data, now) = (&e.b.func[inst], self.tree.time(inst));
            if data.op == Op::Store && self.aliases.is_plain(e, inst) {
                let pointer = data.args[0];
                let dead = self.is_dead(e, inst, &overwritten);
                if !dead {
                    overwritten.insert(pointer, now);
                }
                e.changed |= dead;
                return !dead;
            }
            let own = data.op.has(Props::TERMINATOR).then(|| data.label().map_or(0, |label| self.tree.time(label) + 1));
            let leaves_to = e.regions(inst).into_iter().map(|nested| self.region(e, nested)).chain(own).min();
            if let Some(start) = leaves_to.filter(|&start| start <= now) {
                overwritten.clear();
                reach = reach.min(start);
            }
            true
        });
        insts.reverse();
        e.b.func[region].insts = insts;
        reach
    }

    fn is_dead(&self, e: &Editor, store: Inst, overwritten: &FxHashMap<Value, u32>) -> bool {
        let (function, now) = (&*e.b.func, self.tree.time(store));
        let (pointer, value) = (function[store].args[0], function[store].args[1]);
        let Some(object) = self.aliases.mutable(e, pointer) else { return false };
        let enclosing = |&inner: &Value| {
            function.def_inst(inner).filter(|&it| function[it].op == Op::Access).map(|it| function[it].args[0])
        };
        // A store through the same pointer, or through one to something that holds it.
        let next = std::iter::successors(Some(pointer), enclosing).filter_map(|it| overwritten.get(&it)).min();
        if next.is_some_and(|&next| !self.reads.between(object, now, next)) {
            return true;
        }
        let declared = match object {
            Object::Var(var) => self.tree.time(var),
            Object::Global(_, Space::Private) if e.env.is_entry => 0,
            _ => return false,
        };
        let loops =
            self.tree.ancestors(store).filter(|&it| function[it].op == Op::Loop && self.tree.time(it) >= declared);
        let earliest = loops.last().map_or(now, |outermost| self.tree.time(outermost));
        let is_reload = |load: Inst| {
            let then = self.tree.time(load);
            function[load].op == Op::Load
                && function[load].args[0] == pointer
                && !self.writes.between(object, then, self.tree.horizon(store, then))
        };
        !self.reads.between(object, earliest, u32::MAX)
            || function.as_constant(value) == Some(&Constant::Undef)
            || function.def_inst(value).is_some_and(is_reload)
    }
}
