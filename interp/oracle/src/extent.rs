//! How far a check looked: the shares that a verdict rests on, and what they leave out.

use std::collections::{BTreeMap, BTreeSet};

use wavecheck_interp::engine::{EventKind, Facts, Program, Sources};
use wavecheck_ir::Loc;

use crate::cell::Leeway;
use crate::coverage::{Identity, Lines};
use crate::judgement::Output;
use crate::outputs::Place;
use crate::tally::Tally;
use crate::{Baseline, Doubt, Judgement, Reason, Side};

/// Why an output does not count as compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Why {
    #[strum(to_string = "the two sides differ there, and the oracle cannot say whether they may")]
    Unresolved,
    #[strum(to_string = "the code that writes it never ran on an input that proves anything")]
    NeverRan,
    #[strum(to_string = "it was undefined or not finite on every input")]
    Spoiled,
    #[strum(
        to_string = "only one side takes it from the group's position, and no input with a second group there proves anything"
    )]
    OneGroup,
    #[strum(to_string = "it depends on the inputs, and was the same on all that were found")]
    NeverVaried,
}

impl Why {
    /// Whether one such output rules out "equivalent".
    pub fn is_decisive(self) -> bool {
        self != Self::NeverVaried
    }
}

/// A place that writes output, and was not compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub why: Why,
    pub side: Side,
    pub loc: Loc,
    pub output: String,
}

impl Gap {
    fn of(output: &Output, why: Why) -> Self {
        Self { why, side: output.source.0, loc: output.source.1, output: output.name.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Extent {
    /// The lesser of the shares of the scalars of output, and of the places that write them.
    pub compared: f64,
    /// The lesser of the two sides' shares of instructions that ran.
    pub coverage: f64,
    pub gaps: BTreeSet<Gap>,
    pub unreached: Vec<Lines>,
    pub reasons: BTreeSet<Reason>,
}

impl Default for Extent {
    /// Before anything is known to be missing.
    fn default() -> Self {
        Self { compared: 1.0, coverage: 1.0, gaps: BTreeSet::new(), unreached: Vec::new(), reasons: BTreeSet::new() }
    }
}

impl Extent {
    /// Takes in what one step of a chain could not compare.
    pub fn add_step(&mut self, step: &Judgement) {
        self.compared = self.compared.min(step.share());
        self.reasons.extend(step.reasons.iter().cloned());
        let unresolved = step.outputs.values().filter(|output| output.count.is_unresolved());
        self.gaps.extend(unresolved.map(|output| Gap::of(output, Why::Unresolved)));
    }

    /// Takes in the two ends of a chain, which may be one module.
    pub fn add_ends(&mut self, ends: [&Baseline; 2]) {
        let whole = end_to_end(ends);
        self.compared = self.compared.min(whole.share());
        self.reasons.extend(whole.reasons.iter().cloned());
        self.reasons.extend(ends[0].chosen.is_cut_short.then_some(Reason::OutOfTime));

        let (mut shares, mut can_write) = (self.add_outputs(ends, &whole), false);
        let is_one_module = std::sync::Arc::ptr_eq(&ends[0].facts, &ends[1].facts);
        for (end, side) in ends.into_iter().zip([Side::Before, Side::After]).take(if is_one_module { 1 } else { 2 }) {
            let coverage = end.coverage(side);
            can_write |= coverage.can_write;
            // Most of what the second side left out is what the first did.
            if side == Side::Before || coverage.share < self.coverage {
                self.unreached.extend(coverage.unreached);
            }
            self.coverage = self.coverage.min(coverage.share);
            if side == Side::Before || self.gaps.iter().all(|gap| gap.why != Why::NeverRan) {
                for (output, loc) in coverage.unreached_writes {
                    shares.extend((!end.chosen.is_brief).then_some(0.0));
                    self.gaps.insert(Gap { why: Why::NeverRan, side, loc, output });
                    self.reasons.insert(Reason::WriteNeverRan);
                }
            }
        }
        if whole.compared == 0 && (can_write && !is_always_undefined(ends[0], &whole) || whole.written > 0) {
            self.compared = 0.0;
            let is_undefined = !whole.outputs.is_empty() && self.reasons.is_empty();
            self.reasons.extend(is_undefined.then_some(Reason::Doubt(Doubt::Undefined)));
            self.reasons.extend(self.reasons.is_empty().then_some(Reason::NothingWritten));
        } else if !shares.is_empty() {
            self.compared = self.compared.min(shares.iter().sum::<f64>() / shares.len() as f64);
        }
    }

    /// Gives the share that was compared of each place that gave something defined.
    fn add_outputs(&mut self, ends: [&Baseline; 2], whole: &Judgement) -> Vec<f64> {
        let [Ok(before), Ok(after)] = ends.map(|end| end.program.as_deref()) else { return Vec::new() };
        let mut merged = BTreeMap::new();
        for (&place, output) in &whole.outputs {
            let key = match place {
                Place::Store(side, writer) => {
                    let copy = [before, after][side as usize].copy_at(writer.step());
                    (copy.map(|copy| (side, Identity::of(&ends[side as usize].module, copy))), writer.part(), "")
                }
                _ => (None, 0, output.name.as_str()),
            };
            merged.entry(key).or_insert_with(Vec::new).push((place, output));
        }
        let mut shares = Vec::new();
        for copies in merged.into_values() {
            let Some(&(_, output)) = copies.iter().min_by_key(|copy| (&copy.1.name, copy.1.source)) else { continue };
            let mut count = crate::tally::Count::default();
            copies.iter().for_each(|copy| count.add(copy.1.count));
            let sources = |side: usize, program: &Program| -> Sources {
                let places = copies.iter().map(|(place, output)| [*place, output.twin][side]);
                places.map(|place| sources_of(ends[side].facts(program), place, side)).collect()
            };
            let is_searched = ends[0].chosen.searched.is_some() && !ends[0].chosen.is_brief;
            let why = match () {
                () if count.is_unresolved() => Some(Why::Unresolved),
                () if count.compared == 0 && count.spoiled == 0 => continue,
                () if count.compared == 0 => Some(Why::Spoiled),
                () if is_searched
                    && (0..3).map(Sources::group).zip(lone_axes(ends[0])).any(|(axis, is_lone)| {
                        is_lone && sources(0, before).contains(axis) && !sources(1, after).contains(axis)
                    }) =>
                {
                    Some(Why::OneGroup)
                }
                () if is_searched
                    && !count.varies
                    && (sources(0, before) & sources(1, after)).contains(Sources::DATA) =>
                {
                    Some(Why::NeverVaried)
                }
                () => None,
            };
            self.reasons.extend(Doubt::all(count.doubts.when(why == Some(Why::Spoiled))).map(Reason::Doubt));
            self.reasons.extend((why >= Some(Why::OneGroup)).then_some(Reason::NeverVaried));
            self.gaps.extend(why.map(|why| Gap::of(output, why)));
            shares.push(match why {
                None | Some(Why::Unresolved) => count.compared as f64 / (count.compared + count.unresolved) as f64,
                Some(Why::NeverVaried) => 0.5,
                Some(_) => 0.0,
            });
        }
        shares
    }
}

/// The outputs of the two ends on every case. Each step has been judged, so what differs here has only added up.
pub(crate) fn end_to_end(ends: [&Baseline; 2]) -> Judgement {
    let mut whole = Judgement::default();
    for case in 0..ends[0].cases().len() {
        match ends.map(|end| end.subject(case)) {
            [Ok(before), Ok(after)] => {
                let leeway = Leeway { lower_precision: true, ..Leeway::default() };
                Tally::of([before.0, after.0], [before.1, after.1], leeway)
                    .add_to(&mut whole, [before.0.program, after.0.program]);
            }
            [Err(reason), _] | [_, Err(reason)] => whole.skip(1, reason),
        }
    }
    whole
}

/// Whether all that a module writes is undefined, and would be on any other input too.
fn is_always_undefined(first: &Baseline, whole: &Judgement) -> bool {
    let Ok(program) = &first.program else { return false };
    let facts = first.facts(program);
    let given = facts.writes.iter().flat_map(|write| &write.values).chain(facts.outputs.iter().flatten());
    let mut events = first.trials.iter().flat_map(|trial| trial.run.iter().flat_map(|run| &run.events));
    given.chain(&facts.decisive).all(|sources| !sources.contains(Sources::DATA))
        && whole.outputs.values().all(|output| output.count.spoiled == 0)
        && events.any(|event| event.kind == EventKind::UndefinedValue)
}

/// For each axis, whether every case has one group along it.
fn lone_axes(first: &Baseline) -> [bool; 3] {
    [0, 1, 2].map(|axis| first.cases().iter().all(|case| case.pipeline.dispatch.groups[axis] == 1))
}

/// Where the values that a place on one side gives come from.
pub(crate) fn sources_of(facts: &Facts, place: Place, side: usize) -> Sources {
    let found = match place {
        Place::Store(own, writer) if own as usize == side => {
            let write = facts.writes.binary_search_by_key(&writer.step(), |write| write.step).ok();
            write.and_then(|at| facts.writes[at].values.get(writer.part() as usize))
        }
        Place::Output { port, scalar } => facts.outputs.get(port).and_then(|output| output.get(scalar as usize)),
        Place::Store(..) | Place::Discard | Place::Count(_) | Place::Payload | Place::Effect(..) | Place::Effects => {
            None
        }
    };
    found.copied().unwrap_or_default()
}
