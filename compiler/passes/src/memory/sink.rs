//! `sink-loads`: moves a load, and the arithmetic around it, into the one branch that uses it.
//!
//! Legality: nothing between the two places can write the memory, and no loop is entered. A convergent op never
//! moves, and neither does what a derivative or quad op reads: the lanes that skip the branch must still compute it.

use wavecheck_ir::{Function, Inst, Marks, Op, Props, Region, SecondaryMap, Type, Value};

use crate::Fault;
use crate::analysis::{Accesses, Aliases, Tree, takes_derivatives};
use crate::editor::Editor;
use crate::table::{Sparse, dense};

#[derive(Clone, Copy, Default)]
struct Demand {
    /// The innermost region that holds every use.
    region: Option<Region>,
    /// Whether lanes read it from their neighbours.
    by_quad: bool,
}

struct Sinker {
    tree: Tree,
    aliases: Aliases,
    writes: Accesses,
    demands: SecondaryMap<Value, Demand>,
}

pub(crate) fn run(e: &mut Editor) {
    if !e.any(|data| matches!(data.op, Op::If | Op::Switch)) {
        return;
    }
    let (tree, aliases) = (Tree::new(e.b.func), Aliases::new(e));
    let writes = Accesses::new(e, &tree, &aliases, Props::WRITES);
    let mut sinker = Sinker { tree, aliases, writes, demands: dense(e.b.func.value_bound(), Demand::default()) };
    let mut arrivals = Sparse::<Region, Vec<Inst>>::default();
    let mut moved = SecondaryMap::<Inst, bool>::new();
    // Users first, so that an address follows its load.
    for time in (0..sinker.tree.order.len()).rev() {
        let inst = sinker.tree.order[time];
        let target = sinker.target(e, inst);
        sinker.demand_operands(e, inst, target.or(sinker.tree.region(inst)));
        if let Some(target) = target {
            arrivals[target].push(inst);
            moved[inst] = true;
            e.changed = true;
        }
    }
    if e.changed {
        rebuild(e, e.b.func.body, &arrivals, &moved);
    }
}

fn rebuild(e: &mut Editor, region: Region, arrivals: &Sparse<Region, Vec<Inst>>, moved: &SecondaryMap<Inst, bool>) {
    let staying = e.take(region).into_iter().filter(|&inst| !moved[inst]);
    for inst in arrivals[region].iter().rev().copied().chain(staying) {
        e.b.func[region].insts.push(inst);
        e.regions(inst).into_iter().for_each(|nested| rebuild(e, nested, arrivals, moved));
    }
}

impl Sinker {
    fn start(&self, function: &Function, region: Region) -> u32 {
        self.tree.time(function[region].insts[0])
    }

    fn holds(&self, function: &Function, outer: Region, inner: Region) -> bool {
        (self.start(function, outer)..self.tree.region_end(outer)).contains(&self.start(function, inner))
    }

    /// The regions around one, innermost first and itself included.
    fn outwards(&self, region: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(region), |&inner| self.tree.region(self.tree.owner(inner)?))
    }

    fn demand_operands(&mut self, e: &Editor, inst: Inst, home: Option<Region>) {
        let (function, data) = (&*e.b.func, &e.b.func[inst]);
        let reads_quad = takes_derivatives(data.op) && !e.fault(Fault::SampleCoordinateSunk)
            || matches!(data.op, Op::QuadSwap | Op::QuadReadLane | Op::QuadReduce | Op::Call | Op::Opaque);
        let feeds_quad = data.results.iter().any(|&result| self.demands[result].by_quad) && data.regions.is_empty();
        for &arg in data.args.iter().filter(|&&arg| function.def_inst(arg).is_some()) {
            let Demand { region, by_quad } = self.demands[arg];
            let region = match region.zip(home) {
                Some((others, home)) => self.outwards(others).find(|&outer| self.holds(function, outer, home)),
                None => home,
            };
            let is_number = matches!(function.ty(arg), Type::Num(..));
            self.demands[arg] = Demand { region, by_quad: by_quad || is_number && (reads_quad || feeds_quad) };
        }
    }

    /// The arm that an instruction moves to the start of.
    fn target(&self, e: &Editor, inst: Inst) -> Option<Region> {
        let (function, data) = (&*e.b.func, &e.b.func[inst]);
        let &[result] = &data.results[..] else { return None };
        let (demand, home) = (self.demands[result], self.tree.region(inst)?);
        let used_in = demand.region.filter(|&region| region != home && !demand.by_quad)?;

        let mut pinned = Props::READS | Props::WRITES | Props::UNIQUE | Props::CONSTRUCT | Props::NO_DUPLICATE;
        pinned.set(Props::CONVERGENT, !(takes_derivatives(data.op) && e.fault(Fault::DerivativeSunkIntoBranch)));
        let is_load = self.aliases.is_plain_load(e, inst);
        if data.op.has(pinned) && !is_load {
            return None;
        }
        let object = if is_load { self.aliases.mutable(e, data.args[0]) } else { None };
        let is_clobbered = |arm| {
            object.is_some_and(|object| self.writes.between(object, self.tree.time(inst), self.start(function, arm)))
        };
        let mut target = None;
        for region in self.outwards(used_in).take_while(|&region| region != home) {
            let owner = &function[self.tree.owner(region)?];
            if owner.op == Op::Loop || owner.marks.contains(Marks::FLATTEN) {
                target = None;
            } else if target.is_none() && owner.op != Op::Scope && !is_clobbered(region) {
                target = Some(region);
            }
        }
        target
    }
}
