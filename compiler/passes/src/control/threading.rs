//! `jump-threading`: where a path out of a construct has already decided the `if` that follows it, sends that path
//! straight to the arm. The instructions between the two are copied onto the path.
//!
//! Each arm ends up just after a scope of its own, so the lanes that take it still meet before it starts.
//!
//! Legality: nothing copied is convergent or no-duplicate, and a hinted `if` is left alone. So is one that samples:
//! the lanes that skip an arm would no longer hold the coordinate for their neighbours.

use smallvec::SmallVec;
use wavecheck_ir::{Args, Def, Function, Inst, Marks, Op, Props, Region, Value};

use super::{UNCLONABLE, copy_before_exit};
use crate::Fault;
use crate::analysis::{Tree, UseCounts, chosen_region, takes_derivatives};
use crate::editor::{Editor, is_data};
use crate::fold::evaluate_with;

/// The most instructions copied for one `if`, over all paths.
const MAX_COPIED: usize = 32;

pub(crate) fn run(e: &mut Editor) {
    if e.any(|data| data.op == Op::If) {
        let threader = Threader { tree: Tree::new(e.b.func), uses: UseCounts::new(e.b.func) };
        threader.region(e, e.b.func.body);
    }
}

struct Threader {
    tree: Tree,
    uses: UseCounts,
}

/// A construct, the run after it, and the `if` after that.
struct Thread {
    construct: Inst,
    run: Vec<Inst>,
    branch: Inst,
    /// The exits that have decided the `if`, each with its region and the arm that it leads to.
    decided: SmallVec<[(Inst, Region, usize); 4]>,
    /// The values of the construct and the run that are used from the `if` onwards.
    carried: Args,
}

impl Threader {
    fn region(&self, e: &mut Editor, region: Region) {
        // Threading rewires a construct's exits, so the tree no longer describes one that has been through it.
        let mut previous = None;
        for inst in e.take(region) {
            if e.b.func[inst].regions.is_empty() {
                e.b.func[region].insts.push(inst);
                continue;
            }
            e.regions(inst).into_iter().for_each(|nested| self.region(e, nested));
            let position = e.b.func[region].insts.len();
            match previous.and_then(|start| Some((start, self.plan(e, &e.b.func[region].insts[start..], inst)?))) {
                Some((start, thread)) => {
                    e.b.func[region].insts.truncate(start);
                    e.b.region = region;
                    thread.apply(e);
                    previous = None;
                }
                None => {
                    e.b.func[region].insts.push(inst);
                    previous = Some(position);
                }
            }
        }
    }

    fn plan(&self, e: &Editor, before: &[Inst], branch: Inst) -> Option<Thread> {
        let function: &Function = e.b.func;
        let (&construct, run) = before.split_first()?;
        let mut pinned = UNCLONABLE;
        pinned.set(Props::CONVERGENT, !e.fault(Fault::BarrierClonedByBranchThreading));
        let clonable = |&inst: &Inst| {
            let props = e.props(inst);
            !props.intersects(pinned) || props.contains(Props::NO_DUPLICATE) && e.fault(Fault::ThreadNoduplicate)
        };
        let data = &function[branch];
        if data.op != Op::If
            || data.marks.intersects(Marks::HINTS)
            || run.len() > MAX_COPIED
            || !run.iter().all(clonable)
        {
            return None;
        }
        let decide = |exit: Inst| {
            let bits = evaluate_with(function, data.args[0], &|value| self.known_at(function, exit, construct, value))?;
            Some((exit, self.tree.region(exit)?, chosen_region(data, bits)))
        };
        let decided: SmallVec<_> = self.tree.exits(function, construct).filter_map(decide).collect();
        if decided.is_empty() || decided.len() * run.len() > MAX_COPIED || function.as_bits(data.args[0]).is_some() {
            return None;
        }
        if reads_idle_lanes(e, branch) {
            return None;
        }
        let local_uses =
            |value| run.iter().chain([&branch]).flat_map(|&it| &function[it].args).filter(move |&&it| it == value);
        let defined = before.iter().flat_map(|&inst| e.results(inst));
        let carried: Args = defined.filter(|&value| self.uses.of(value) as usize > local_uses(value).count()).collect();
        let thread = Thread { construct, run: run.to_vec(), branch, decided, carried };
        thread.carried.iter().all(|&value| is_data(function.ty(value))).then_some(thread)
    }

    /// What the path through `exit` knows of a value: a constant that it passes, or a condition that it has tested.
    fn known_at(&self, function: &Function, exit: Inst, construct: Inst, value: Value) -> Option<u64> {
        let value = match *function.def(value) {
            Def::Result(inst, index) if inst == construct => function[exit].args[index as usize],
            _ => value,
        };
        let path = std::iter::once(exit).chain(self.tree.ancestors(exit)).take_while(|&inst| inst != construct);
        let tested = |inner: Inst| {
            let outer = &function[self.tree.parent(inner)?];
            (outer.op == Op::If && outer.args[0] == value)
                .then(|| (self.tree.region(inner) == Some(outer.regions[0])).into())
        };
        function.as_bits(value).or_else(|| path.into_iter().find_map(tested))
    }
}

impl Thread {
    fn apply(&self, e: &mut Editor) {
        let types = e.types_of(&self.carried);
        let (arms, results) = (e.regions(self.branch), e.results(self.construct));
        let (condition, origin) = (e.args(self.branch)[0], e.b.func[self.branch].origin);

        e.scaffolding(self.branch);
        let entries = [(); 2].map(|()| e.b.scope(&types));
        let [to_then, to_else] = entries;
        let outside = &mut e.b.func[e.b.region].insts;
        outside.splice(outside.len() - 2.., [self.branch]);

        for &(exit, region, arm) in &self.decided {
            let values = copy_before_exit(e, region, &results, &self.run, &self.carried);
            e.make_exit(exit, entries[arm], values);
        }
        e.b.within(to_then, 0, |b| {
            std::iter::once(&self.construct).chain(&self.run).for_each(|&inst| b.append(inst));
            let test = b.if_else(condition, &[]);
            b.func[test].origin = origin;
            for (arm, &entry) in entries.iter().enumerate() {
                b.within(test, arm, |b| b.exit(entry, &self.carried));
            }
            b.unreachable();
        });
        // The arms keep their regions, where an enclosing construct's thread will look for its exits.
        for (&arm, entry) in arms.iter().zip(entries) {
            self.pass_through(e, arm);
            let arrived = e.results(entry);
            rename(e.b.func, arm, &self.carried, &arrived);
            e.b.func[arm].insts.insert(0, entry);
        }
        e.b.func[to_else].regions[0] = arms[0];
        // The `if` becomes the scope around everything, so that the exits in its arms stay as they are.
        e.make_scope(self.branch, arms[1]);
        self.hand_over_values(e, e.b.func[to_then].regions[0]);
    }

    /// Has the arm's exits from the `if` pass the carried values on.
    fn pass_through(&self, e: &mut Editor, arm: Region) {
        let mut exits = Vec::new();
        e.b.func.walk(arm, &mut |inst| exits.extend((e.b.func[inst].label() == Some(self.branch)).then_some(inst)));
        exits.into_iter().for_each(|exit| e.b.func[exit].args.extend_from_slice(&self.carried));
    }

    /// Makes the carried values results of the outer scope, for the code after it. Their definitions get new ones.
    fn hand_over_values(&self, e: &mut Editor, region: Region) {
        let function = &mut *e.b.func;
        let mut fresh = Args::new();
        for &value in &self.carried {
            let &Def::Result(inst, index) = function.def(value) else { continue };
            let mut results = function[inst].results.clone();
            results[index as usize] = function.add_result(inst, function.ty(value));
            fresh.push(results[index as usize]);
            function.set_results(inst, results);
        }
        rename(function, region, &self.carried, &fresh);
        let results = function[self.branch].results.iter().chain(&self.carried).copied().collect();
        function.set_results(self.branch, results);
    }
}

/// Whether an arm of `branch` may take a derivative, which reads the lanes of a quad that are not in the arm.
fn reads_idle_lanes(e: &Editor, branch: Inst) -> bool {
    let mut reads = false;
    for &arm in &e.b.func[branch].regions {
        e.b.func.walk(arm, &mut |inst| {
            let op = e.b.func[inst].op;
            reads |= takes_derivatives(op) || op == Op::Call && e.props(inst).contains(Props::CONVERGENT);
        });
    }
    reads
}

fn rename(function: &mut Function, region: Region, old: &[Value], new: &[Value]) {
    let map: rustc_hash::FxHashMap<Value, Value> = old.iter().copied().zip(new.iter().copied()).collect();
    if !map.is_empty() {
        function.replace_uses(region, &mut |value| map.get(&value).copied().unwrap_or(value));
    }
}
