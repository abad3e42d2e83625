//! Where each instruction stands in the region tree.
//!
//! Instructions are numbered in program order, so a construct is a span of time and containment is two comparisons.

use cranelift_entity::packed_option::PackedOption;
use wavecheck_ir::{Def, Function, Imm, Inst, InstData, Op, Region, SecondaryMap, Value};

#[derive(Clone, Copy, Default)]
struct Node {
    time: u32,
    end: u32,
    region: PackedOption<Region>,
    /// Of a construct, the last exit or repeat that names it. Of one of those, the one before it.
    jump: PackedOption<Inst>,
    /// The innermost loop around it, as an index into [`Tree::loops`].
    nest: u32,
}

/// A loop and the loops around it. `skip` is a skew-binary jump pointer, so a search outwards is logarithmic.
#[derive(Clone, Copy, Default)]
struct Nest {
    /// `None` stands for the function's body, which is at index 0.
    inst: PackedOption<Inst>,
    depth: u32,
    parent: u32,
    skip: u32,
}

/// A snapshot: it knows nothing of later edits.
pub(crate) struct Tree {
    nodes: SecondaryMap<Inst, Node>,
    /// Each region's construct, and the time at which it ends.
    regions: SecondaryMap<Region, (PackedOption<Inst>, u32)>,
    loops: Vec<Nest>,
    /// Every instruction, by time.
    pub order: Vec<Inst>,
}

impl Tree {
    pub fn new(function: &Function) -> Self {
        let order = Vec::with_capacity(function.inst_bound());
        let mut tree =
            Self { nodes: SecondaryMap::new(), regions: SecondaryMap::new(), loops: vec![Nest::default()], order };
        tree.nodes.resize(function.inst_bound());
        tree.number(function, function.body, 0);
        tree
    }

    fn number(&mut self, function: &Function, region: Region, nest: u32) {
        for &inst in &function[region].insts {
            let data = &function[inst];
            let jump =
                data.label().and_then(|label| std::mem::replace(&mut self.nodes[label].jump, inst.into()).expand());
            let time = self.order.len() as u32;
            self.nodes[inst] = Node { time, end: time + 1, region: region.into(), jump: jump.into(), nest };
            self.order.push(inst);
            for &nested in &data.regions {
                self.regions[nested].0 = inst.into();
                let nest = if data.op == Op::Loop { self.enter_loop(inst, nest) } else { nest };
                self.number(function, nested, nest);
                self.nodes[inst].end = self.order.len() as u32;
            }
        }
        self.regions[region].1 = self.order.len() as u32;
    }

    fn enter_loop(&mut self, inst: Inst, parent: u32) -> u32 {
        let outer = self.loops[parent as usize];
        let first = self.loops[outer.skip as usize];
        let is_even = outer.depth - first.depth == first.depth - self.loops[first.skip as usize].depth;
        let skip = if is_even { first.skip } else { parent };
        self.loops.push(Nest { inst: inst.into(), depth: outer.depth + 1, parent, skip });
        self.loops.len() as u32 - 1
    }

    pub fn time(&self, inst: Inst) -> u32 {
        self.nodes[inst].time
    }

    /// The time of the first instruction after this one and all that it holds.
    pub fn end(&self, inst: Inst) -> u32 {
        self.nodes[inst].end
    }

    /// The region that lists an instruction.
    pub fn region(&self, inst: Inst) -> Option<Region> {
        self.nodes[inst].region.expand()
    }

    /// The construct that owns a region; none owns the function's body.
    pub fn owner(&self, region: Region) -> Option<Inst> {
        self.regions[region].0.expand()
    }

    /// The time of the first instruction after a region.
    pub fn region_end(&self, region: Region) -> u32 {
        self.regions[region].1
    }

    pub fn parent(&self, inst: Inst) -> Option<Inst> {
        self.owner(self.region(inst)?)
    }

    /// The constructs around an instruction, innermost first.
    pub fn ancestors(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.parent(inst), |&inner| self.parent(inner))
    }

    /// The exits and repeats that name a construct, last first.
    pub fn jumps(&self, construct: Inst) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.nodes[construct].jump.expand(), |&jump| self.nodes[jump].jump.expand())
    }

    /// The exits that name a construct.
    pub fn exits(&self, function: &Function, construct: Inst) -> impl Iterator<Item = Inst> {
        self.jumps(construct).filter(move |&jump| function[jump].op == Op::Exit)
    }

    /// For a construct's result or a loop's parameter: the construct, the op of the jumps that supply the value, and
    /// its position among their operands. A loop's own operand at that position supplies a parameter too.
    pub fn supplier(&self, function: &Function, value: Value) -> Option<(Inst, Op, usize)> {
        match *function.def(value) {
            Def::Result(inst, index) if !function[inst].regions.is_empty() => Some((inst, Op::Exit, index as usize)),
            Def::Param(region, index) => Some((self.owner(region)?, Op::Repeat, index as usize)),
            _ => None,
        }
    }

    /// The end of the outermost loop that holds `inst` and starts after `since`, or else the time of `inst`: the
    /// latest instruction that can run between the two.
    pub fn horizon(&self, inst: Inst, since: u32) -> u32 {
        let later = |index: u32| {
            let nest = self.loops[index as usize];
            Some((nest.inst.expand().filter(|&the_loop| self.time(the_loop) > since)?, nest))
        };
        let outwards = |(_, nest): &(Inst, Nest)| later(nest.skip).or_else(|| later(nest.parent));
        let outermost = std::iter::successors(later(self.nodes[inst].nest), outwards).last();
        outermost.map_or(self.time(inst), |(the_loop, _)| self.end(the_loop))
    }
}

/// The index of the region that an `if` or `switch` takes when its operand has these bits.
pub(crate) fn chosen_region(branch: &InstData, bits: u64) -> usize {
    match &branch.imm {
        Imm::Cases(cases) => {
            cases.iter().find(|case| case.0 == bits).map_or(branch.regions.len() - 1, |case| case.1 as usize)
        }
        _ => usize::from(bits == 0),
    }
}
