//! The verdicts on all the scalars of one case, counted by the place that gave each.

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Program, Run, Tags};
use wavecheck_ir::Loc;

use crate::cell::{self, Leeway, Verdict};
use crate::compare::Subject;
use crate::judgement::Output;
use crate::outputs::{Pair, Place, Spot, pair_memories, pair_stage};
use crate::{Doubt, Judgement, Reason, Side};

/// What became of the scalars that one place gave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count {
    /// Those that agreed or differed.
    pub compared: u64,
    pub unresolved: u64,
    pub spoiled: u64,
    /// Why some were unresolved or spoiled.
    pub doubts: Tags,
    /// The first that was compared, and whether another had other bits.
    pub first: Option<u64>,
    pub varies: bool,
}

impl Count {
    /// Up to this many scalars, or one in so many, are a stray few.
    const STRAY: u64 = 2;
    const STRAY_ONE_IN: u64 = 16;

    #[inline]
    fn compare(&mut self, bits: u64) {
        self.compared += 1;
        self.varies |= *self.first.get_or_insert(bits) != bits;
    }

    pub fn add(&mut self, other: Self) {
        self.varies |= other.varies || self.first.zip(other.first).is_some_and(|(a, b)| a != b);
        self.first = self.first.or(other.first);
        self.compared += other.compared;
        self.unresolved += other.unresolved;
        self.spoiled += other.spoiled;
        self.doubts |= other.doubts;
    }

    pub fn is_unresolved(self) -> bool {
        let is_many =
            self.unresolved > Self::STRAY && self.unresolved * Self::STRAY_ONE_IN > self.compared + self.unresolved;
        is_many || self.unresolved > self.compared
    }
}

#[derive(Default)]
pub(crate) struct Tally<'a> {
    /// Each with its first scalar, and the place that gave that on the other side.
    places: FxHashMap<Place, (Count, Spot<'a>, Place)>,
    /// The first scalar with each verdict that is a finding.
    pub differences: Vec<(Verdict, Pair<'a>)>,
    pub differing_threads: Vec<u32>,
    /// The scalars whose difference only rounding excuses.
    pub open: Vec<Pair<'a>>,
    /// The threads on whose outputs a wrong value could pass unnoticed.
    pub blurred_threads: Vec<u32>,
    /// Some scalar is the same only for the bits that undefined values happened to have.
    pub is_suspect: bool,
}

impl<'a> Tally<'a> {
    pub fn of(sides: [Subject<'a>; 2], runs: [&'a Run; 2], leeway: Leeway) -> Self {
        let (mut tally, has_barriers) = (Self::default(), sides.iter().any(|side| side.program.has_barriers));
        pair_memories(runs.map(|run| &run.memories[..]), has_barriers, &mut |pair| tally.add(pair, leeway));
        pair_stage(sides.map(|side| side.module), runs, sides[0].inputs, &mut |pair| tally.add(pair, leeway));
        tally
    }

    #[inline]
    pub fn add(&mut self, mut pair: Pair<'a>, leeway: Leeway) {
        let (count, ..) = self.places.entry(pair.places[0]).or_insert((Count::default(), pair.spot, pair.places[1]));
        let mut verdict = Verdict::Same;
        if pair.cells[0] != pair.cells[1] || !cell::equals_itself(pair.cells[0]) || !pair.unseen[1].is_empty() {
            verdict = cell::judge(pair.cells[0], pair.cells[1], leeway);
            if matches!(verdict, Verdict::Differs(_) | Verdict::Freed) && pair.unseen != [Tags::empty(); 2] {
                pair.cells = [0, 1].map(|side| pair.cells[side].chosen_by(pair.unseen[side]));
                verdict = cell::judge(pair.cells[0], pair.cells[1], leeway);
            }
            let [old, new] = [0, 1].map(|side| pair.cells[side].shadow.tags | pair.unseen[side]);
            self.is_suspect |= !old.is_tainted() && new.contains(Tags::UNDEFINED_CHOICE);
        }
        let is_blurred =
            matches!(verdict, Verdict::Unresolved(_)) || verdict != Verdict::Void && cell::is_blurred(pair.cells[0]);
        if is_blurred && self.blurred_threads.last().copied() != pair.thread {
            self.blurred_threads.extend(pair.thread);
        }
        if cell::is_open(pair.cells, verdict) {
            self.open.push(pair);
        }
        match verdict {
            Verdict::Void => {}
            Verdict::Same => count.compare(pair.cells[0].bits),
            Verdict::Spoiled(doubts) => count.add(Count { spoiled: 1, doubts, ..Count::default() }),
            Verdict::Unresolved(doubts) => count.add(Count { unresolved: 1, doubts, ..Count::default() }),
            Verdict::Differs(_) | Verdict::DiffersInAnyRounding | Verdict::Freed => {
                count.compare(pair.cells[0].bits);
                self.differing_threads.extend(pair.thread);
                if self.differences.iter().all(|earlier| earlier.0 != verdict) {
                    self.differences.push((verdict, pair));
                }
            }
        }
    }

    pub fn compared(&self) -> u64 {
        self.places.values().map(|place| place.0.compared).sum()
    }

    pub fn add_to(&self, judgement: &mut Judgement, programs: [&Program; 2]) {
        for (&place, &(count, spot, twin)) in &self.places {
            judgement.written += count.compared + count.unresolved;
            judgement.compared += count.compared;
            judgement.reasons.extend(Doubt::all(count.doubts.when(count.unresolved > 0)).map(Reason::Doubt));
            let source = || match (place, spot) {
                (Place::Store(side, writer), _) => (side, programs[side as usize].loc(writer.step())),
                (_, Spot::Output { loc, .. } | Spot::Effect { loc, .. }) => (Side::Before, loc),
                _ => (Side::Before, Loc::default()),
            };
            let new = || Output { name: spot.output(), source: source(), twin, count: Count::default() };
            judgement.outputs.entry(place).or_insert_with(new).count.add(count);
        }
    }
}
