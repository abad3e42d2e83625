//! A second opinion on differences that error bounds cannot judge.
//!
//! A bound is for the worst case, so it says little after long chains of halves, and nothing after a comparison, a
//! conversion or a bit trick that it leaves undecided. But a legal rewrite computes the same real function. So both
//! sides are run many times with every fast result moved by more than its rounding. If they are the same function,
//! their results then scatter over the same ground. A bit that is always clear on one side and always set on the
//! other shows that they are not.

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Model, Program, Rounding, Run, Settings};

use wavecheck_ir::Scalar;

use crate::compare::Comparison;
use crate::outputs::{Pair, Spot, pair_memories, pair_stage};
use crate::{Reason, cell};

/// Runs of each side. A tie goes the same way in all of them less than once in ten million.
pub(crate) const ROUNDINGS: u32 = 32;

/// Where a run takes more [`Run::effort`] than this, only a few threads are run again.
const CHEAP_RUN: u64 = 50_000;
const FEW_THREADS: usize = 8;
/// What one opinion may take.
const MOST_EFFORT: u64 = 300_000_000;

/// Those with the most open scalars, the first of them first.
fn few_threads(open: &[Pair]) -> Vec<u32> {
    let mut threads: Vec<u32> = open.iter().filter_map(|pair| pair.thread).collect();
    threads.sort_unstable();
    let mut counted: Vec<&[u32]> = threads.chunk_by(u32::eq).collect();
    counted.sort_by_key(|scalars| std::cmp::Reverse(scalars.len()));
    let near = |thread: &u32| thread.abs_diff(counted[0][0]) < u128::BITS / 2;
    counted.iter().map(|scalars| scalars[0]).filter(near).take(FEW_THREADS).collect()
}

/// What has told the sides apart at one scalar in every run so far.
#[derive(Clone, Copy)]
struct Apart {
    bits: u64,
    /// Of a float, the least and the greatest value on each side. Noise around zero has other bits than zero, and
    /// still scatters over it.
    ranges: Option<(Scalar, [[f64; 2]; 2])>,
}

impl Apart {
    fn of(pair: &Pair) -> Self {
        let scalar = pair.scalar.or(cell::float_type(pair.cells[0].shadow.tags | pair.cells[1].shadow.tags));
        let ranges = |scalar: Scalar| (scalar, pair.cells.map(|cell| [scalar.float_value(cell.bits); 2]));
        Self {
            bits: pair.cells[0].bits ^ pair.cells[1].bits,
            ranges: scalar.filter(|scalar| scalar.is_float()).map(ranges),
        }
    }

    /// With one more run of a side, if anything still does.
    fn with(mut self, pair: &Pair, side: usize) -> Option<Self> {
        self.bits &= pair.cells[0].bits ^ pair.cells[1].bits;
        let mut overlap = false;
        if let Some((scalar, ranges)) = &mut self.ranges {
            let (value, [least, most]) = (scalar.float_value(pair.cells[side].bits), ranges[side]);
            ranges[side] = [least.min(value), most.max(value)];
            overlap = ranges[0][0] <= ranges[1][1] && ranges[1][0] <= ranges[0][1];
        }
        (self.bits != 0 && !overlap).then_some(self)
    }
}

/// Which scalar of a launch a pair is.
type Key = (Option<u32>, [usize; 4]);

fn key(pair: &Pair) -> Key {
    match (pair.spot, pair.places[0]) {
        (Spot::Buffer { index, offset, .. }, _) => (None, [0, index, offset, pair.bytes]),
        (Spot::Output { copy, .. }, crate::outputs::Place::Output { port, scalar }) => {
            (pair.thread, [1, port, scalar as usize, copy.unwrap_or(0)])
        }
        (Spot::Count(index), _) => (pair.thread, [2, index, 0, 0]),
        (Spot::Payload(index), _) => (pair.thread, [3, index, 0, 0]),
        (Spot::Effect { ordinal, operand, .. }, _) => (pair.thread, [5, ordinal, operand.map_or(0, |at| at + 1), 0]),
        (Spot::Effects, _) => (pair.thread, [6, 0, 0, 0]),
        (Spot::Output { .. } | Spot::Discard, _) => (pair.thread, [4, 0, 0, 0]),
    }
}

impl Comparison<'_> {
    /// Those of `open` that differ however the floats are rounded. Adds what finding that out took to `effort`.
    pub fn differing_in_any_rounding<'p>(
        &self,
        runs: [&Run; 2],
        mut open: Vec<Pair<'p>>,
        effort: &mut u64,
    ) -> Vec<Pair<'p>> {
        let (sides, model) = ([self.before, self.after], Model { nudges: true, digests: false, ..self.model });
        let (mut programs, limit) = ([None, None], *effort + MOST_EFFORT);
        let only = (runs[0].effort > CHEAP_RUN)
            .then(|| self.before.program.threads(few_threads(&open)))
            .filter(|only| !only.is_empty());
        open.retain(|pair| only.is_none_or(|only| only.iter().any(|thread| Some(thread) == pair.thread)));
        let mut apart: FxHashMap<Key, Apart> = open.iter().map(|pair| (key(pair), Apart::of(pair))).collect();
        let roundings = [Rounding::Seeded(0), Rounding::Outward, Rounding::Inward, Rounding::Halves]
            .into_iter()
            .chain((4..ROUNDINGS).map(Rounding::Seeded));
        for (rounding, side) in roundings.flat_map(|rounding| [(rounding, 0), (rounding, 1)]) {
            let Ok(program) = programs[side].get_or_insert_with(|| Program::with_model(sides[side].module, model))
            else {
                return Vec::new();
            };
            let run = program.run(sides[side].inputs, &Settings { rounding, only, ..self.settings_after(runs[side]) });
            *effort += run.effort;
            let (mut both, mut kept) = (runs, FxHashMap::default());
            both[side] = &run;
            let mut visit = |pair: Pair| {
                let is_sure = !pair.cells[side].shadow.tags.is_tainted() && pair.unseen[side].is_empty();
                let still = apart.get(&key(&pair)).filter(|_| is_sure).and_then(|apart| apart.with(&pair, side));
                kept.extend(still.map(|still| (key(&pair), still)));
            };
            if Reason::against(&run).is_none() && *effort < limit && run.effort < MOST_EFFORT / u64::from(ROUNDINGS) {
                pair_memories(both.map(|run| &run.memories[..]), program.has_barriers, &mut visit);
                pair_stage(sides.map(|side| side.module), both, self.before.inputs, &mut visit);
            }
            apart = kept;
            if apart.is_empty() {
                break;
            }
        }
        open.into_iter().filter(|pair| apart.contains_key(&key(pair))).collect()
    }
}
