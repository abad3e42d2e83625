//! `simplify-cfg`: folds constant branches, drops unreachable code and trivial results, dissolves scopes, turns early
//! exits into plain arms, moves the work before a loop's only `break` out of the loop, and duplicates tails.
//!
//! Legality: each convergent op keeps its lanes, so none crosses a point where lanes rejoin, and no no-duplicate op
//! is copied. A `[branch]` stays, however trivial, unless its condition is a constant.

use smallvec::SmallVec;
use wavecheck_ir::{Args, Constant, Def, Imm, Inst, Marks, Op, Props, Region, SecondaryMap, Value};

use crate::analysis::chosen_region;
use crate::editor::{Editor, is_data, kept};
use crate::fault::{Fault, wrong};
use crate::table::{Sparse, dense};

/// One round can leave work for the next; this many nearly always reach the end.
const MAX_ROUNDS: usize = 4;
/// Each early exit that becomes an arm nests the rest one level deeper.
const MAX_EARLY_EXITS: usize = 5;
/// The longest run before a `break` that moves out of its loop.
const MAX_BREAK_BLOCK: usize = 24;

/// An exit or repeat, with the region that it ends.
type Jump = (Region, Inst);

pub(crate) fn run(e: &mut Editor) {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        let (exits, repeats, born) = (Sparse::default(), Sparse::default(), dense(e.b.func.value_bound(), u32::MAX));
        Simplifier { exits, repeats, born, now: 0 }.region(e, e.b.func.body, None);
        changed |= e.changed;
        if !std::mem::take(&mut e.changed) {
            break;
        }
    }
    e.changed = changed;
    super::tails::duplicate(e);
}

/// Works in program order, so that when a construct is finished every jump to it that can run has been seen.
struct Simplifier {
    exits: Sparse<Inst, SmallVec<[Jump; 2]>>,
    repeats: Sparse<Inst, SmallVec<[Inst; 2]>>,
    /// How many constructs had been entered when each value was defined.
    born: SecondaryMap<Value, u32>,
    now: u32,
}

impl Simplifier {
    fn region(&mut self, e: &mut Editor, region: Region, owner: Option<Inst>) {
        e.b.func[region].params.iter().for_each(|&param| self.born[param] = self.now);
        let insts = e.take(region);
        for (position, &inst) in insts.iter().enumerate() {
            e.resolve_args(inst);
            if e.b.func[inst].regions.is_empty() {
                self.append(e, region, inst);
            } else if !self.construct(e, region, inst) {
                self.end_unreachable(e, region, inst, insts[position + 1]);
                break;
            }
        }
        if let Some(owner) = owner.filter(|&owner| e.b.func[owner].op != Op::Loop) {
            self.absorb_scope(e, region, owner);
            while self.exits[owner].len() <= MAX_EARLY_EXITS && self.make_arm(e, region, owner).is_some() {}
        }
    }

    fn append(&mut self, e: &mut Editor, region: Region, inst: Inst) {
        let data = &e.b.func[inst];
        match data.label() {
            Some(label) if data.op == Op::Exit => self.exits[label].push((region, inst)),
            Some(label) => self.repeats[label].push(inst),
            None => data.results.iter().for_each(|&result| self.born[result] = self.now),
        }
        e.b.func[region].insts.push(inst);
    }

    /// Ends a region after a construct that nothing leaves.
    fn end_unreachable(&mut self, e: &mut Editor, region: Region, construct: Inst, next: Inst) {
        e.b.region = region;
        if e.b.is_terminated() {
            return;
        }
        if e.b.func[next].op == Op::Unreachable {
            e.b.append(next);
        } else {
            e.scaffolding(construct);
            e.b.unreachable();
            e.changed = true;
        }
    }

    /// Simplifies a construct and appends what is left of it. Says whether what follows can run.
    fn construct(&mut self, e: &mut Editor, region: Region, inst: Inst) -> bool {
        fold_branch(e, inst);
        self.now += 1;
        let start = self.now;
        e.regions(inst).into_iter().for_each(|nested| self.region(e, nested, Some(inst)));
        if e.b.func[inst].op == Op::Loop {
            self.drop_trivial_params(e, inst);
        }
        let (op, body) = (e.b.func[inst].op, e.b.func[inst].regions[0]);
        let left = !self.exits[inst].is_empty();
        if op == Op::Scope && self.exits[inst].iter().all(|exit| exit.0 == body) {
            if let Some(&(_, exit)) = self.exits[inst].first() {
                e.b.func[body].insts.pop();
                e.replace_all(&e.results(inst), &e.args(exit));
            }
            self.splice(e, body, region);
            return left;
        }
        self.drop_trivial_results(e, inst, start);
        if self.is_empty_branch(e, inst) {
            e.changed = true;
            return true;
        }
        self.append(e, region, inst);
        if op == Op::Loop {
            self.move_break_block(e, region, inst, start);
        }
        left
    }

    /// Moves the instructions of one region to the end of another.
    fn splice(&mut self, e: &mut Editor, from: Region, to: Region) {
        let insts = std::mem::take(&mut e.b.func[from].insts);
        self.rehome(e, insts.last().copied(), to);
        e.b.func[to].insts.extend(insts);
        e.changed = true;
    }

    fn rehome(&mut self, e: &Editor, terminator: Option<Inst>, region: Region) {
        if let Some((inst, label)) = terminator.and_then(|inst| Some((inst, e.b.func[inst].label()?)))
            && let Some(exit) = self.exits[label].iter_mut().rfind(|exit| exit.1 == inst)
        {
            exit.0 = region;
        }
    }

    /// Whether a value that is visible inside the construct entered at `start` is visible before it too.
    fn is_outside(&self, e: &Editor, value: Value, start: u32) -> bool {
        matches!(e.b.func.def(value), Def::Const(_) | Def::Global(_)) || self.born[value] < start
    }

    fn drop_trivial_params(&mut self, e: &mut Editor, the_loop: Inst) {
        let (body, initial) = (e.b.func[the_loop].regions[0], e.args(the_loop));
        let (params, repeats) = (e.b.func[body].params.clone(), &self.repeats[the_loop]);
        let varies = |index: usize| {
            repeats.iter().any(|&repeat| ![params[index], initial[index]].contains(&e.b.func[repeat].args[index]))
        };
        let keep: SmallVec<[bool; 16]> = (0..params.len()).map(varies).collect();
        if keep.contains(&false) {
            (0..params.len()).filter(|&index| !keep[index]).for_each(|index| e.replace(params[index], initial[index]));
            for &supplier in repeats.iter().chain([&the_loop]) {
                e.b.func[supplier].args = kept(&e.b.func[supplier].args, &keep);
            }
            e.b.func.set_params(body, kept(&params, &keep));
            e.resolve_region(body);
        }
        let is_nested = |&repeat: &Inst| e.b.func.terminator(body) != Some(repeat);
        let runs_once =
            repeats.is_empty() || e.fault(Fault::DeadBranchRemovesBackEdge) && repeats.iter().any(is_nested);
        if runs_once && e.rule("loop-to-scope") {
            e.make_scope(the_loop, body);
        }
    }

    fn drop_trivial_results(&mut self, e: &mut Editor, construct: Inst, start: u32) {
        let (results, exits) = (e.results(construct), &self.exits[construct]);
        let mut keep = SmallVec::<[bool; 16]>::from_elem(true, results.len());
        for (index, &result) in results.iter().enumerate() {
            let passed = exits.iter().map(|exit| e.b.func[exit.1].args[index]);
            let mut defined = passed.filter(|&value| e.b.func.as_constant(value) != Some(&Constant::Undef));
            let only = match defined.next() {
                Some(first) if self.is_outside(e, first, start) && defined.all(|other| other == first) => first,
                Some(_) => continue,
                None => e.b.func.undef(e.b.ty(result)),
            };
            e.replace(result, only);
            keep[index] = false;
        }
        if keep.contains(&false) {
            exits.iter().for_each(|&(_, exit)| e.b.func[exit].args = kept(&e.b.func[exit].args, &keep));
            e.b.func.set_results(construct, kept(&results, &keep));
        }
    }

    fn is_empty_branch(&self, e: &Editor, branch: Inst) -> bool {
        let data = &e.b.func[branch];
        let only_leaves =
            |&arm: &Region| matches!(e.b.func[arm].insts[..], [it] if e.b.func[it].label() == Some(branch));
        let hinted = data.marks.contains(Marks::BRANCH);
        matches!(data.op, Op::If | Op::Switch)
            && data.results.is_empty()
            && !hinted
            && data.regions.iter().all(only_leaves)
    }

    /// Moves the work just before a loop's only exit to just after the loop, which `region` now ends with.
    fn move_break_block(&mut self, e: &mut Editor, region: Region, the_loop: Inst, start: u32) {
        let [(block, exit)] = self.exits[the_loop][..] else { return };
        let len = e.b.func[block].insts.len() - 1;
        let mut pinned = Props::CONSTRUCT | Props::CONVERGENT;
        pinned.set(Props::CONVERGENT, !e.fault(Fault::BreakBlockLeavesWaveLoop));
        if !(1..=MAX_BREAK_BLOCK).contains(&len)
            || e.b.func[block].insts.iter().any(|&it| e.props(it).intersects(pinned))
        {
            return;
        }
        let insts = e.b.func[block].insts.clone();
        let in_block = |value| e.b.func.def_inst(value).is_some_and(|inst| insts.contains(&inst));
        let operands = insts.iter().flat_map(|&inst| e.args(inst));
        let mut needed: Args = operands.filter(|&arg| !self.is_outside(e, arg, start) && !in_block(arg)).collect();
        needed.sort_unstable();
        needed.dedup();
        if !needed.iter().all(|&value| is_data(e.b.ty(value))) || !e.rule("move-break-block") {
            return;
        }
        let results = e.results(the_loop);
        e.b.func.set_results(the_loop, Args::new());
        let outside: Args = needed.iter().map(|&value| e.b.func.add_result(the_loop, e.b.func.ty(value))).collect();
        e.b.func.replace_uses(block, &mut |arg| needed.binary_search(&arg).map_or(arg, |index| outside[index]));
        let passed = std::mem::replace(&mut e.b.func[exit].args, needed);
        e.replace_all(&results, &passed);
        e.b.func[block].insts = vec![exit];
        insts[..len].iter().for_each(|&inst| self.append(e, region, inst));
        e.changed = true;
    }

    /// Has a construct's exits pass what `exit`, which follows it at once, passes on.
    fn forward_exits(&mut self, e: &mut Editor, construct: Inst, exit: Inst, to: Inst) {
        let passed = e.args(exit);
        for &(_, inner) in &self.exits[construct] {
            let translate = |&value: &Value| match *e.b.func.def(value) {
                Def::Result(inst, index) if inst == construct => e.b.func[inner].args[index as usize],
                _ => value,
            };
            let args = passed.iter().map(translate).collect();
            e.make_exit(inner, to, args);
        }
    }

    /// Dissolves a scope that its owner, another scope, leaves as soon as it ends.
    fn absorb_scope(&mut self, e: &mut Editor, region: Region, owner: Inst) {
        let [.., scope, exit] = e.b.func[region].insts[..] else { return };
        if e.b.func[owner].op != Op::Scope || e.b.func[scope].op != Op::Scope || e.b.func[exit].label() != Some(owner) {
            return;
        }
        if !e.rule("absorb-scope") {
            return;
        }
        self.forward_exits(e, scope, exit, owner);
        let forwarded = std::mem::take(&mut self.exits[scope]);
        self.exits[owner].pop();
        self.exits[owner].extend(forwarded);
        let len = e.b.func[region].insts.len();
        e.b.func[region].insts.truncate(len - 2);
        self.splice(e, e.b.func[scope].regions[0], region);
    }

    /// Where an arm of a branch in `region` leaves `owner`, has it leave the branch instead. What follows the branch
    /// moves into the one arm that reached it.
    fn make_arm(&mut self, e: &mut Editor, region: Region, owner: Inst) -> Option<()> {
        let function = &*e.b.func;
        let is_early = |arm: &Region| self.exits[owner].iter().any(|exit| exit.0 == *arm);
        let leaves = |&inst: &Inst| function[inst].op != Op::Loop && function[inst].regions.iter().any(is_early);
        let position = function[region].insts.iter().rposition(leaves)?;
        let (branch, last) = (function[region].insts[position], function.terminator(region)?);
        let has_rest = position + 2 < function[region].insts.len();
        let arm = match self.exits[branch][..] {
            [] if function[last].op == Op::Unreachable => None,
            _ if function[last].label() != Some(owner) => return None,
            _ if !has_rest => None,
            [(arm, exit)] if function[branch].regions.contains(&arm) => Some((arm, exit)),
            _ => return None,
        };
        let types = e.types_of(&e.results(owner));
        if !types.iter().all(|&ty| is_data(ty)) || !e.rule("early-exit-to-arm") {
            return None;
        }
        let rest = e.b.func[region].insts.split_off(position + 1);
        if let Some((arm, exit)) = arm {
            e.b.func[arm].insts.pop();
            e.b.func[arm].insts.extend(rest);
            self.rehome(e, Some(last), arm);
            self.exits[branch].clear();
            e.replace_all(&e.results(branch), &e.args(exit));
            e.resolve_region(arm);
        } else {
            self.forward_exits(e, branch, last, branch);
            self.exits[owner].retain(|exit| exit.1 != last);
        }
        let arms = e.regions(branch);
        let (early, others) =
            self.exits[owner].iter().copied().partition::<SmallVec<[Jump; 2]>, _>(|exit| arms.contains(&exit.0));
        early.iter().for_each(|&(_, exit)| e.b.func[exit].imm = Imm::Label(branch));
        self.exits[branch].extend(early);
        self.exits[owner] = others;
        e.b.func.set_results(branch, Args::new());
        let results: Args = types.into_iter().map(|ty| e.b.func.add_result(branch, ty)).collect();
        e.scaffolding(last);
        e.b.region = region;
        let exit = e.b.exit(owner, &results);
        self.exits[owner].push((region, exit));
        e.changed = true;
        Some(())
    }
}

/// Makes a scope of a branch that can go only one way, and takes a `not` off a condition.
fn fold_branch(e: &mut Editor, branch: Inst) {
    let data = &e.b.func[branch];
    if !matches!(data.op, Op::If | Op::Switch) {
        return;
    }
    let negation = e.b.func.def_inst(data.args[0]).filter(|&inst| data.op == Op::If && e.b.func[inst].op == Op::Not);
    if let Some(bits) = e.b.func.as_bits(data.args[0]) {
        e.make_scope(branch, data.regions[chosen_region(data, bits)]);
    } else if data.regions.len() == 1 && !data.marks.contains(Marks::BRANCH) {
        e.make_scope(branch, data.regions[0]);
    } else if let Some(negation) = negation {
        let condition = e.b.func[negation].args[0];
        let data = &mut e.b.func[branch];
        data.args[0] = condition;
        data.regions.swap(0, 1);
        e.changed = true;
    }
    if e.fault(Fault::BranchHintDropped) {
        wrong::drop_hint(e, branch);
    }
}
