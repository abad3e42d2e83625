//! Turns a difference into a finding. Outputs have decided the verdict; a traced run of each side says which line
//! wrote the value, and whether some op ran with other lanes.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Imm, Loc, Op};

use super::cell::{self, Verdict};
use super::compare::{Comparison, written_at};
use super::outputs::{Pair, Spot};
use super::roundings::ROUNDINGS;
use super::tally::Tally;
use super::{Finding, Judgement, Kind, LaneChange, Side};
use wavecheck_interp::engine::{Mask, Meeting, Program, Run, Settings, StepIndex};

fn op_name(meeting: &Meeting) -> String {
    match meeting.imm {
        Imm::Reduction(reduction) => format!("{} {}", meeting.op.info().name, <&str>::from(reduction)),
        _ => meeting.op.info().name.into(),
    }
}

/// The meetings of `these` whose lanes met at no such op in `those`, each with the one there that is most like it.
/// The wave that starts at thread `wave` is searched first.
fn unmatched<'a>(these: &'a Run, those: &'a Run, wave: Option<u32>) -> impl Iterator<Item = [&'a Meeting; 2]> {
    /// Enough meetings to find the first that changed, without a search that grows with the square of a long run.
    const SEARCHED: usize = 4096;
    let mut others = FxHashMap::<(u32, Op, &Imm), Vec<&Meeting>>::default();
    for meeting in &those.trace {
        others.entry((meeting.first_thread, meeting.op, &meeting.imm)).or_default().push(meeting);
    }
    let change = move |meeting: &'a Meeting| {
        let alike = others.get(&(meeting.first_thread, meeting.op, &meeting.imm))?;
        let has_line = alike.iter().any(|other| other.loc == meeting.loc);
        // Lanes that did not run the op at all took another path: that is a difference in values, not in company.
        let candidates =
            alike.iter().filter(|other| (!has_line || other.loc == meeting.loc) && other.lanes & meeting.lanes != 0);
        let nearest = candidates.min_by_key(|other| (other.lanes ^ meeting.lanes).count_ones())?;
        (nearest.lanes != meeting.lanes).then_some([meeting, *nearest])
    };
    let in_wave = these.trace.iter().filter(move |meeting| Some(meeting.first_thread) == wave);
    in_wave.take(SEARCHED).chain(these.trace.iter().take(SEARCHED)).filter_map(change)
}

/// The steps of each side at which lanes ran an op apart in `before`, and together in `after`.
fn rejoined_early(before: &Run, after: &Run) -> [FxHashSet<StepIndex>; 2] {
    let mut by_wave = FxHashMap::<(u32, Op, Loc), Vec<&Meeting>>::default();
    for meeting in &before.trace {
        by_wave.entry((meeting.first_thread, meeting.op, meeting.loc)).or_default().push(meeting);
    }
    let mut steps = [FxHashSet::default(), FxHashSet::default()];
    for [new, old] in unmatched(after, before, None) {
        let parts = by_wave[&(old.first_thread, old.op, old.loc)].iter().filter(|part| part.lanes & !new.lanes == 0);
        if parts.clone().fold(0, |lanes: Mask, part| lanes | part.lanes) == new.lanes {
            steps[0].extend(parts.map(|part| part.step));
            steps[1].insert(new.step);
        }
    }
    steps
}

/// An op that runs with a new set of lanes or, as when it leaves a loop, no longer runs with an old one.
fn lane_change(before: &Run, after: &Run, wave: Option<u32>) -> Option<LaneChange> {
    let gained = unmatched(after, before, wave).next().map(|[new, old]| [old, new]);
    let [old, new] = gained.or_else(|| unmatched(before, after, wave).next())?;
    Some(LaneChange { op: op_name(new), loc: new.loc, source: old.loc, before: old.lanes, after: new.lanes })
}

impl Comparison<'_> {
    fn traced(&self, before: &Run) -> [Run; 2] {
        let settings = Settings { trace: true, ..self.settings_after(before) };
        [self.before, self.after].map(|side| side.program.run(side.inputs, &settings))
    }

    /// Where `after` has lanes rejoin early as it may, a run of `before` in which all that depends on that is open.
    pub fn allowing_early_rejoins(&self, before: &Run) -> Option<Run> {
        let [old, new] = self.before.module.may_rejoin_early().then(|| self.traced(before))?;
        let [steps, _] = Some(rejoined_early(&old, &new)).filter(|[steps, _]| !steps.is_empty())?;
        let mut program = Program::with_model(self.before.module, self.before.program.model()).ok()?;
        steps.into_iter().for_each(|step| program.loosen(step));
        Some(program.run(self.before.inputs, &self.settings_after(before)))
    }

    /// The lane of a thread.
    fn lane(&self, thread: u32) -> u32 {
        let entry = &self.before.module.entry;
        let in_group = if entry.stage.has_groups() { thread % entry.threads.iter().product::<u32>() } else { thread };
        in_group % self.case.wave_size
    }

    fn with_lanes(&self, finding: Finding, traced: &[Run; 2]) -> Finding {
        let lane = finding.thread.map(|thread| self.lane(thread));
        let wave = finding.thread.zip(lane).map(|(thread, lane)| thread - lane);
        Finding { case: Some(self.index), lane, lanes: lane_change(&traced[0], &traced[1], wave), ..finding }
    }

    /// Adds the case and the lanes to a finding about how `after` ended.
    pub fn explained(&self, finding: Finding, before: &Run) -> Finding {
        match finding.kind {
            Kind::Convergence => self.with_lanes(finding, &self.traced(before)),
            _ => Finding { case: Some(self.index), lane: finding.thread.map(|thread| self.lane(thread)), ..finding },
        }
    }

    pub fn report(&self, tally: &Tally<'_>, before: &Run, judgement: &mut Judgement) {
        // One case's story is enough, and tracing is slow.
        if tally.differences.is_empty() || judgement.findings.iter().any(|earlier| earlier.values.is_some()) {
            return;
        }
        let mut traced = self.traced(before);
        if self.before.module.may_rejoin_early() {
            // What such a rejoin explains has been excused.
            let [old, new] = rejoined_early(&traced[0], &traced[1]);
            traced[0].trace.retain(|meeting| !old.contains(&meeting.step));
            traced[1].trace.retain(|meeting| !new.contains(&meeting.step));
        }
        for (verdict, pair) in &tally.differences {
            let mut finding = self.with_lanes(difference(*verdict, pair, &traced), &traced);
            if let Some((thread, lane)) = finding.thread.zip(finding.lane) {
                let lanes = tally.differing_threads.iter().filter_map(|other| other.checked_sub(thread - lane));
                finding.differing = lanes
                    .filter(|&other| other < self.case.wave_size && self.lane(thread - lane + other) == other)
                    .fold(0, |mask: Mask, lane| mask | 1 << lane);
            }
            if let Some(thread) = finding.thread.filter(|_| pair.cells[0].bits != pair.cells[1].bits) {
                finding.trails = self.trails(&self.settings_after(before), thread, pair.cells.map(|cell| cell.bits));
            }
            let is_race = pair.cells[1].shadow.tags.contains(wavecheck_interp::engine::Tags::RACED);
            match finding.lanes.clone().filter(|_| *verdict != Verdict::Freed && !is_race) {
                Some(change) => {
                    let message = format!("{}, because `{}` runs with other lanes", finding.message, change.op);
                    let moved = Finding { kind: Kind::Convergence, message, ..finding.clone() };
                    judgement.add(moved.at(Side::After, change.loc).at(Side::Before, change.source));
                    // Reading a lane that is no longer there is both.
                    if finding.kind == Kind::Undefined {
                        judgement.add(finding);
                    }
                }
                None => judgement.add(Finding { lanes: None, ..finding }),
            }
        }
    }
}

fn difference(verdict: Verdict, pair: &Pair<'_>, traced: &[Run; 2]) -> Finding {
    let spot = pair.spot;
    let finding = match verdict {
        Verdict::Differs(Kind::Undefined) => Finding::new(Kind::Undefined, format!("{spot} is no longer defined")),
        Verdict::Differs(Kind::Precision) => {
            Finding::new(Kind::Precision, format!("{spot} is precise, and has other bits"))
        }
        Verdict::DiffersInAnyRounding => Finding::new(
            Kind::Value,
            format!("{spot} differs, as it does with the floats rounded in {ROUNDINGS} other ways"),
        ),
        Verdict::Freed => {
            Finding::new(Kind::Precision, format!("{spot} is no longer precise, so its bits are free to change"))
        }
        _ => Finding::new(Kind::Value, format!("{spot} differs")),
    };
    let scalar = pair.scalar.or(cell::float_type(pair.cells[0].shadow.tags | pair.cells[1].shadow.tags));
    let values = Some(pair.cells.map(|cell| cell::text(cell, scalar, pair.bytes)));
    let memory = if let Spot::Buffer { index, .. } = spot { Some(index) } else { None };
    let finding = Finding { thread: pair.thread, values, memory, ..finding };
    // The source's line is the one that a reader knows, if it wrote there at all.
    let finding = if matches!(spot, Spot::Buffer { .. }) {
        finding.at(Side::After, written_at(spot, &traced[1]))
    } else {
        finding
    };
    finding.at(Side::Before, written_at(spot, &traced[0]))
}
