//! `licm`: moves each instruction out of every loop in which its operands do not change.
//!
//! Legality: the instruction has no effect, cannot trap and is not convergent. A load moves only if nothing in the
//! loop can write what it reads. Unless the loop always runs it, its address must be safe too, and its memory out of
//! other threads' reach or read-only, so that no race is new.

use wavecheck_ir::{Inst, Marks, Op, Props, Region, SecondaryMap, Space, Value};

use crate::Fault;
use crate::analysis::{Accesses, Aliases, Tree, is_safe_address, is_speculatable};
use crate::editor::Editor;
use crate::table::dense;

pub(crate) fn run(e: &mut Editor) {
    if super::has_loops(e) {
        let (tree, aliases) = (Tree::new(e.b.func), Aliases::new(e));
        let writes = Accesses::new(e, &tree, &aliases, Props::WRITES);
        Hoister { tree, aliases, writes, depths: dense(e.b.func.value_bound(), 0), loops: Vec::new() }.region(
            e,
            e.b.func.body,
            0,
        );
    }
}

struct Hoister {
    tree: Tree,
    aliases: Aliases,
    writes: Accesses,
    /// The number of loops around each value's definition.
    depths: SecondaryMap<Value, usize>,
    /// The loops around the current instruction, outermost first, each with what has been moved to just before it.
    loops: Vec<(Inst, Vec<Inst>)>,
}

impl Hoister {
    /// Nothing in the region may leave the outermost `floor` loops.
    fn region(&mut self, e: &mut Editor, region: Region, floor: usize) {
        e.b.func[region].params.iter().for_each(|&param| self.depths[param] = self.loops.len());
        let mut always_runs = self.loops.last().is_some_and(|it| e.b.func[it.0].regions[0] == region);
        for inst in e.take(region) {
            let depth = self.depth(e, inst, floor, always_runs);
            e.b.func[inst].results.iter().for_each(|&result| self.depths[result] = depth);
            if let Some((_, hoisted)) = self.loops.get_mut(depth) {
                hoisted.push(inst);
                e.changed = true;
                continue;
            }
            let (op, is_branch) = (e.b.func[inst].op, e.b.func[inst].marks.contains(Marks::BRANCH));
            always_runs &= !op.has(Props::CONSTRUCT) && !matches!(op, Op::Call | Op::Opaque);
            self.loops.extend((op == Op::Loop).then(|| (inst, Vec::new())));
            let floor = if is_branch { self.loops.len() } else { floor };
            e.regions(inst).into_iter().for_each(|nested| self.region(e, nested, floor));
            let hoisted = self.loops.pop_if(|it| it.0 == inst).into_iter().flat_map(|it| it.1);
            e.b.func[region].insts.extend(hoisted.chain([inst]));
        }
    }

    /// The fewest loops that an instruction can have around it.
    fn depth(&self, e: &Editor, inst: Inst, floor: usize, always_runs: bool) -> usize {
        let (data, here) = (&e.b.func[inst], self.loops.len());
        let invariant = data.args.iter().map(|&arg| self.depths[arg]).fold(floor, usize::max);
        if invariant == here || is_speculatable(e.b.func, inst) {
            return invariant;
        }
        if !self.aliases.is_plain_load(e, inst) {
            return here;
        }
        let object = self.aliases.mutable(e, data.args[0]).filter(|_| !e.fault(Fault::LicmHoistsMutableLoad));
        let is_private = object.is_none_or(|object| matches!(object.space(), Space::Local | Space::Private));
        let is_safe = is_private && data.op == Op::Load && is_safe_address(e, &self.aliases, data.args[0]);
        let outermost = if is_safe { invariant } else { here - usize::from(always_runs) };
        let is_written = |(the_loop, _): &(Inst, _)| {
            object.is_some_and(|it| self.writes.between(it, self.tree.time(*the_loop), self.tree.end(*the_loop)))
        };
        outermost + self.loops[outermost..].partition_point(is_written)
    }
}
