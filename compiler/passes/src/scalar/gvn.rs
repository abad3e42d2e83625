//! `gvn`: reuses a value that is already at hand, and moves what both arms of an `if` start with to before it.
//!
//! Legality: a load is reused, or takes a stored value, only if nothing in between can write its memory. No store to
//! a buffer is forwarded, since one out of bounds is dropped. A convergent op is reused only within a straight run,
//! where its lanes are the same. The survivor is precise if either instruction was.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavecheck_ir::{Args, Imm, Inst, InstData, Marks, Op, Props, Space, Type, Value};

use crate::Fault;
use crate::analysis::{Accesses, Aliases, Tree, is_speculatable};
use crate::editor::{Edit, Editor, merged_marks};

/// How far into the arms of an `if` twins are looked for.
const MAX_TWINS: usize = 12;

type Key<'a> = (Op, &'a Imm, Args, Type);

#[derive(Clone, Copy)]
struct Known {
    /// The instruction that computed the value, or stored it.
    inst: Inst,
    /// The time at which its region ends.
    until: u32,
}

struct Numbering {
    tree: Tree,
    aliases: Aliases,
    writes: Accesses,
    /// By the hash of its key, which keeps the table of a long function within the cache.
    known: FxHashMap<u64, Known>,
    /// The time of the last instruction that can have changed which lanes are active or are helpers.
    lanes_changed: u32,
}

pub(crate) fn run(e: &mut Editor) {
    let (tree, aliases) = (Tree::new(e.b.func), Aliases::new(e));
    let writes = Accesses::new(e, &tree, &aliases, Props::WRITES);
    let known = FxHashMap::with_capacity_and_hasher(tree.order.len(), FxBuildHasher);
    let mut numbering = Numbering { tree, aliases, writes, known, lanes_changed: 0 };
    e.rewrite(|e, inst| numbering.visit(e, inst));
}

/// What an instruction computes. A store has the key of the load that it answers.
fn key<'a>(e: &Editor, data: &'a InstData) -> Option<Key<'a>> {
    if data.op == Op::Store {
        return Some((Op::Load, &Imm::None, Args::from_slice(&data.args[..1]), e.b.ty(data.args[1])));
    }

    let mut args = Args::from_slice(&data.args);
    // Which zero `min` picks of two may depend on their order.
    if data.op.has(Props::COMMUTATIVE) && !matches!(data.op, Op::FMin | Op::FMax) && args[0] > args[1] {
        args.swap(0, 1);
    }
    Some((data.op, &data.imm, args, e.b.ty(*data.results.first()?)))
}

/// Has `survivor` stand for `duplicate` too.
fn merge(e: &mut Editor, survivor: Inst, duplicate: Inst) {
    let (own, other) = (e.b.func[survivor].marks, e.b.func[duplicate].marks);
    let lost = if e.fault(Fault::GvnDropsPrecise) { Marks::PRECISE & (own ^ other) } else { Marks::empty() };
    e.b.func[survivor].marks = merged_marks(own, other) - lost;
    e.replace_all(&e.results(duplicate), &e.results(survivor));
}

impl Numbering {
    fn visit(&mut self, e: &mut Editor, inst: Inst) -> Edit {
        let until = self.tree.region_end(e.b.region);
        let (data, now) = (&e.b.func[inst], self.tree.time(inst));
        if data.op.has(Props::CONSTRUCT | Props::TERMINATOR) || matches!(data.op, Op::Discard | Op::Call | Op::Opaque) {
            self.lanes_changed = self.tree.end(inst);
            if data.op == Op::If {
                hoist_twins(e, inst);
            }
            return Edit::Keep;
        }
        let (is_load, mine) = (self.aliases.is_plain_load(e, inst), Known { inst, until });
        let is_store = data.op == Op::Store && self.is_forwardable(e, inst);
        let is_numbered = is_load || is_store || !data.op.has(Props::READS | Props::WRITES | Props::UNIQUE);
        let Some(own) = is_numbered.then(|| key(e, data)).flatten() else { return Edit::Keep };
        let slot = self.known.entry(FxBuildHasher.hash_one(&own)).or_insert(mine);
        let (earlier, then) = (slot.inst, self.tree.time(slot.inst));
        let is_stale = || {
            if data.op.has(Props::CONVERGENT) {
                return then < self.lanes_changed || self.tree.region(earlier) != self.tree.region(inst);
            }
            let object = if is_load { self.aliases.mutable(e, data.args[0]) } else { None };
            object.is_some_and(|object| self.writes.between(object, then, self.tree.horizon(inst, then)))
        };
        let is_at_hand = earlier != inst && now < slot.until && key(e, &e.b.func[earlier]) == Some(own);
        if is_store || !is_at_hand || is_stale() {
            *slot = mine;
            Edit::Keep
        } else if e.b.func[earlier].op == Op::Store {
            e.replace_inst(inst, e.b.func[earlier].args[1])
        } else {
            merge(e, earlier, inst);
            Edit::Remove
        }
    }

    fn is_forwardable(&self, e: &Editor, store: Inst) -> bool {
        let space = e.b.types.as_pointer(e.b.ty(e.b.func[store].args[0])).map(|pointer| pointer.space);
        matches!(space, Some(Space::Local | Space::Private | Space::Shared)) && self.aliases.is_plain(e, store)
    }
}

/// Appends, before an `if`, the instructions that both its arms start with.
fn hoist_twins(e: &mut Editor, branch: Inst) {
    let (then_arm, else_arm) = (e.b.func[branch].regions[0], e.b.func[branch].regions[1]);
    let (mut staying, mut hoisted) = (Vec::<(Value, Value)>::new(), Vec::new());
    let pairs = e.b.func[then_arm].insts.iter().zip(&e.b.func[else_arm].insts);
    let alike = pairs.take(MAX_TWINS).take_while(|&(&a, &b)| e.b.func[a].op == e.b.func[b].op);
    for (a, b) in alike.map(|(&a, &b)| (a, b)).collect::<Vec<_>>() {
        e.resolve_args(b);
        let (first, second) = (&e.b.func[a], &e.b.func[b]);
        let equivalent = first.args.iter().zip(&second.args).all(|(&x, &y)| x == y || staying.contains(&(x, y)));
        let same_shape =
            first.args.len() == second.args.len() && e.types_of(&first.results) == e.types_of(&second.results);
        if !equivalent || !same_shape || first.imm != second.imm || !first.regions.is_empty() {
            break;
        }
        let available = first.args == second.args || e.fault(Fault::HoistBeforeOperand);
        if available && is_speculatable(e.b.func, a) && e.rule("hoist-twins") {
            merge(e, a, b);
            hoisted.extend([a, b]);
            e.b.append(a);
        } else {
            staying.extend(first.results.iter().copied().zip(second.results.iter().copied()));
        }
    }
    if !hoisted.is_empty() {
        [then_arm, else_arm].into_iter().for_each(|arm| e.b.func[arm].insts.retain(|inst| !hoisted.contains(inst)));
        e.resolve_region(else_arm);
    }
}
