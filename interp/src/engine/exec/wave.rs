//! Wave, quad and derivative ops.

use wavecheck_ir::{EntryFlags, Imm, Op, Reduction, Scalar};

use super::Machine;
use crate::engine::arith::Arith;
use crate::engine::registers::{Registers, Slot, first_lanes, has_lane, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::{EVERYWHERE, WaveStep};
use crate::engine::{Latitude, Mask, Meeting, is_quad_op};

/// The lanes of one wave that run an op.
#[derive(Clone, Copy)]
struct Tangle {
    /// The wave's lane 0.
    base: usize,
    /// The lanes that get a result.
    active: Mask,
    /// The lanes whose operands count.
    members: Mask,
}

fn identity(reduction: Reduction, scalar: Scalar) -> u64 {
    match reduction {
        Reduction::IAdd | Reduction::FAdd | Reduction::UMax | Reduction::Or | Reduction::Xor => 0,
        Reduction::IMul => 1,
        Reduction::UMin | Reduction::And => scalar.mask(),
        Reduction::SMin => scalar.mask() >> 1,
        Reduction::SMax => scalar.mask() / 2 + 1,
        Reduction::FMul => scalar.float_bits(1.0),
        Reduction::FMin => scalar.float_bits(f64::INFINITY),
        Reduction::FMax => scalar.float_bits(f64::NEG_INFINITY),
    }
}

/// A reduction in progress.
#[derive(Clone, Copy)]
struct Total {
    arith: Arith,
    value: Cell,
    terms: u32,
}

impl Total {
    fn new(step: &WaveStep) -> Self {
        let identity = step.reduction.map_or(0, |reduction| identity(reduction, step.arith.from));
        Self { arith: step.arith, value: Cell::clean(identity), terms: 0 }
    }

    #[inline(always)]
    fn add(&mut self, term: Cell) {
        self.terms += 1;
        let is_plain_sum = self.arith.op == Op::IAdd && (term.shadow.tags | self.value.shadow.tags).is_empty();
        self.value = match self.terms {
            1 => term,
            _ if is_plain_sum => Cell::clean(self.value.bits.wrapping_add(term.bits) & self.arith.from.mask()),
            _ => self.arith.apply([self.value, term, Cell::default()]).0,
        };
    }

    #[inline(always)]
    fn result(self) -> Cell {
        let mut value = self.value;
        if value.shadow.error > 0.0 && self.arith.op == Op::FAdd {
            // In another order, every term could have been rounded against the whole sum.
            let ulp = self.arith.from.float_value(self.arith.from.float_bits(1.0) + 1) - 1.0;
            value.shadow.error += self.terms as f32 * ulp as f32 * value.shadow.magnitude;
        }
        value
    }
}

/// Sets the four words of a ballot.
fn set_ballot(registers: &mut Registers, results: &[Slot], lane: usize, ballot: Mask, tags: Tags) {
    (0..).zip(results).for_each(|(word, &slot)| {
        registers.set_cell(slot, lane, Cell::tagged(((ballot >> (32 * word)) as u32).into(), tags))
    });
}

fn get_ballot(registers: &Registers, words: &[Slot], lane: usize) -> (Mask, Tags) {
    let cells = words.iter().rev().map(|&slot| registers.cell(slot, lane));
    cells.fold((0, Tags::empty()), |(mask, tags), cell| (mask << 32 | Mask::from(cell.bits), tags | cell.as_choice()))
}

/// Whether two lanes hold the same value, as far as that can be told.
fn equal(scalar: Scalar, a: Cell, b: Cell) -> Cell {
    let op = if scalar.is_float() { Op::FEq } else { Op::IEq };
    let (same, _) = Arith { to: Scalar::Bool, ..Arith::plain(op, scalar) }.apply([a, b, Cell::default()]);
    // Whether zeros of two signs are equal here is not written down.
    Cell::tagged(
        (a.bits == b.bits).into(),
        same.shadow.tags | Tags::UNDECIDED.when((same.bits != 0) != (a.bits == b.bits)),
    )
}

impl Machine<'_> {
    /// The first lane and all the lanes of each wave that has an active one.
    pub(super) fn waves(&self) -> impl Iterator<Item = (usize, Mask)> + use<> {
        let (size, mut rest) = (self.settings.wave_size as usize, self.batch.active);
        std::iter::from_fn(move || {
            let base = lanes(rest).next()? / size * size;
            rest &= !(first_lanes(size) << base);
            Some((base, first_lanes(size) << base))
        })
    }

    pub(super) fn trace(&mut self, (op, imm): &(Op, Imm)) {
        const LONGEST_TRACE: usize = 1 << 20;
        for (base, wave) in self.waves().take(LONGEST_TRACE.saturating_sub(self.run.trace.len())) {
            let counted = if is_quad_op(*op) { Mask::MAX } else { self.counted() };
            let (step, lanes) = (self.batch.pc - 1, (self.batch.active & counted & wave) >> base);
            let (loc, first_thread) = (self.program.loc(step), self.thread(base));
            self.run.trace.push(Meeting { op: *op, imm: imm.clone(), loc, step, first_thread, lanes });
        }
    }

    /// The lanes that take part in wave ops when active.
    fn counted(&self) -> Mask {
        if self.program.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS) {
            Mask::MAX
        } else {
            !self.batch.helpers
        }
    }

    pub(super) fn wave(&mut self, step: &WaveStep) {
        self.run.effort += u64::from(self.batch.active.count_ones()) * step.results.len() as u64;
        let result_type = if step.op == Op::WaveAllEqual { Scalar::Bool } else { step.arith.from };
        let is_wide = result_type.bits() == 64 && !matches!(step.op, Op::WaveMatch | Op::AmdMbcnt);
        let result_type = if is_wide { Scalar::I64 } else { Scalar::I32 };
        step.results.iter().for_each(|&slot| self.batch.registers.clear(slot, result_type));
        let spoil = |machine: &mut Self, among: Mask, choice: Tags| {
            for &slot in step.results.iter().filter(|_| among != 0 && !choice.is_empty()) {
                machine.spoil_slots(slot..slot + 1 + u32::from(is_wide), among, choice);
            }
        };
        let loose = Tags::LANES.as_choice().when(step.loose);

        if is_quad_op(step.op) || !step.op.has(wavecheck_ir::Props::CONVERGENT) {
            for lane in lanes(self.batch.active) {
                self.lane_op(step, lane);
                spoil(self, 1 << lane, self.paths_choice(15 << (lane & !3)) | loose);
            }
            return;
        }
        let counted = self.counted();
        let is_sure = self.batch.doubts.is_empty() && !step.loose && self.batch.active & !counted == 0;
        if is_sure && self.clean_words(step) {
            return;
        }
        for (base, wave) in self.waves() {
            let active = self.batch.active & wave;
            // Helpers left to themselves count, so that their loops end too.
            let members = if active & counted == 0 { active } else { active & counted };
            self.wave_op(step, Tangle { base, active, members });
            let maybe_helpers =
                self.batch.doubts.iter().filter(|doubt| doubt.until == 0 && doubt.choice != Tags::LANES.as_choice());
            let maybe_helpers = maybe_helpers.fold(0, |all, doubt| all | doubt.lanes);
            spoil(self, active, self.paths_choice(wave & (counted | maybe_helpers)) | loose);
            spoil(self, active & !counted, Tags::LANES.as_choice());
        }
    }

    /// The quick way to sum 32-bit integers of which nothing is in question. Says whether it applied.
    fn clean_words(&mut self, step: &WaveStep) -> bool {
        let (waves, active, registers) = (self.waves(), self.batch.active, &mut self.batch.registers);
        let is_sum = matches!(step.op, Op::WaveReduce | Op::WavePrefix)
            && (step.arith.op, step.arith.from) == (Op::IAdd, Scalar::I32);
        if !is_sum || step.value.iter().any(|value| registers.tagged(value.0, active) != 0) {
            return false;
        }
        for (_, wave) in waves {
            for (&(from, _), &to) in step.value.iter().zip(&step.results) {
                let mut total = 0u32;
                for lane in lanes(active & wave) {
                    registers.set_word(to, lane, total);
                    total = total.wrapping_add(registers.word(from, lane));
                }
                if step.op == Op::WaveReduce {
                    lanes(active & wave).for_each(|lane| registers.set_word(to, lane, total));
                }
            }
        }
        true
    }

    fn wave_op(&mut self, step: &WaveStep, tangle: Tangle) {
        let Tangle { base, active, members } = tangle;
        let (registers, scalar, first) =
            (&mut self.batch.registers, step.arith.from, members.trailing_zeros() as usize);
        match step.op {
            Op::WaveIsFirst => {
                lanes(active).for_each(|lane| registers.set_word(step.results[0], lane, (lane == first).into()))
            }
            Op::WaveBallot => {
                let ballot = (members & registers.lanes_where(step.value[0].0, |word| word != 0)) >> base;
                let tags = lanes(registers.tagged(step.value[0].0, members))
                    .map(|lane| registers.cell(step.value[0].0, lane).as_choice())
                    .collect();
                lanes(active).for_each(|lane| set_ballot(registers, &step.results, lane, ballot, tags));
            }
            Op::WaveMatch => {
                for lane in lanes(active) {
                    let (mut ballot, mut tags) = (members, Tags::empty());
                    for (other, &(slot, _)) in
                        lanes(members).flat_map(|other| step.value.iter().map(move |value| (other, value)))
                    {
                        let same = equal(scalar, registers.get(slot, scalar, lane), registers.get(slot, scalar, other));
                        ballot &= !(Mask::from(same.bits == 0) << other);
                        tags |= same.as_choice().when(other != lane);
                    }
                    set_ballot(registers, &step.results, lane, ballot >> base, tags);
                }
            }
            _ => step
                .value
                .iter()
                .zip(&step.results)
                .for_each(|(&(from, _), &to)| self.wave_component(step, tangle, from, to)),
        }
    }

    fn wave_component(&mut self, step: &WaveStep, Tangle { base, active, members }: Tangle, from: Slot, to: Slot) {
        let (registers, scalar) = (&mut self.batch.registers, step.arith.from);
        let first = registers.get(from, scalar, members.trailing_zeros() as usize);
        let reduce = |registers: &Registers, among: Mask| {
            let mut total = Total::new(step);
            lanes(among).for_each(|lane| total.add(registers.get(from, scalar, lane)));
            total.result()
        };
        match step.op {
            Op::WaveReadFirst | Op::WaveReduce | Op::AmdReduce => {
                let result = if step.op == Op::WaveReadFirst { first } else { reduce(registers, members) };
                lanes(active).for_each(|lane| registers.set(to, scalar, lane, result));
            }
            Op::WaveAllEqual => {
                let tests = lanes(members).skip(1).map(|lane| equal(scalar, first, registers.get(from, scalar, lane)));
                let all = tests.fold(Cell::clean(1), |all, same| {
                    Arith::plain(Op::And, Scalar::Bool).apply([all, same, Cell::default()]).0
                });
                lanes(active).for_each(|lane| registers.set_cell(to, lane, all));
            }
            Op::WavePrefix | Op::AmdPrefix | Op::AmdInclusivePrefix => {
                let mut total = Total::new(step);
                for lane in lanes(active) {
                    let before = total;
                    if has_lane(members, lane) {
                        total.add(registers.get(from, scalar, lane));
                    }
                    registers.set(
                        to,
                        scalar,
                        lane,
                        if step.op == Op::AmdInclusivePrefix { total } else { before }.result(),
                    );
                }
            }
            Op::WaveMultiPrefix => {
                let group_of = |registers: &Registers, lane| {
                    let (mask, choice) = get_ballot(registers, &step.extra, lane);
                    (mask << base & members, choice)
                };
                for lane in lanes(active) {
                    let (group, mut choice) = group_of(registers, lane);
                    let mut agreed = has_lane(group, lane);
                    for (theirs, doubt) in lanes(group).map(|other| group_of(registers, other)) {
                        (agreed, choice) = (agreed && theirs == group, choice | doubt);
                    }
                    let mut result = reduce(registers, group & first_lanes(lane));
                    result.shadow.tags |= Tags::UNDEFINED.when(!agreed);
                    registers.set(to, scalar, lane, result.chosen_by(choice));
                }
            }
            Op::WaveReadLane => {
                for lane in lanes(active) {
                    let index = self.batch.registers.cell(step.extra[0], lane);
                    let source = (index.bits < self.settings.wave_size.into()).then(|| base + index.bits as usize);
                    let value = self.read_lane(from, scalar, source, members).chosen_by(index.as_choice());
                    self.batch.registers.set(to, scalar, lane, value);
                }
            }
            op => unreachable!("{op:?} is not a wave op"),
        }
    }

    fn read_lane(&self, from: Slot, scalar: Scalar, lane: Option<usize>, readable: Mask) -> Cell {
        match lane.filter(|&lane| has_lane(readable, lane)) {
            Some(lane) => self.batch.registers.get(from, scalar, lane),
            None => Cell::tagged(u64::from(self.program.model.scramble), Tags::UNDEFINED),
        }
    }

    /// An op that looks no further than the lane's quad.
    fn lane_op(&mut self, step: &WaveStep, lane: usize) {
        let (scalar, quad, active) = (step.arith.from, lane & !3, self.batch.active);
        let in_wave = lane % self.settings.wave_size as usize;
        for (component, (&(from, segment), &to)) in step.value.iter().zip(&step.results).enumerate() {
            let own = self.batch.registers.get(from, scalar, lane);
            let index = step.extra.last().map(|&slot| self.batch.registers.cell(slot, lane)).unwrap_or_default();
            let read = |offset: usize| self.read_lane(from, scalar, (offset < 4).then_some(quad + offset), active);
            let result = match step.op {
                Op::AmdMbcnt => {
                    let below = Cell::clean(first_lanes(in_wave) as u64);
                    let (masked, _) = Arith::plain(Op::And, scalar).apply([own, below, Cell::default()]);
                    return self.batch.registers.set_cell(
                        to,
                        lane,
                        Cell { bits: masked.bits.count_ones().into(), ..masked },
                    );
                }
                Op::AmdWriteInvocation if index.bits != in_wave as u64 => own,
                Op::AmdWriteInvocation => self.batch.registers.get(step.extra[component], scalar, lane),
                Op::QuadSwap => read(lane & 3 ^ index.bits as usize),
                Op::QuadReadLane => read(index.bits as usize),
                Op::QuadReduce => {
                    let mut total = Total::new(step);
                    (0..4).for_each(|offset| total.add(read(offset)));
                    total.result()
                }
                // Direct3D defines the derivative of an input or a constant in any control flow.
                _ => self.derivative(step, from, lane, if segment == EVERYWHERE { Mask::MAX } else { active }),
            };
            self.batch.registers.set(to, scalar, lane, result.chosen_by(index.as_choice()));
        }
    }

    fn derivative(&self, step: &WaveStep, from: Slot, lane: usize, readable: Mask) -> Cell {
        let (quad, across) = (lane & !3, if matches!(step.op, Op::DdxCoarse | Op::DdxFine) { 1 } else { 2 });
        let along = |start: usize| {
            let [near, far] =
                [start, start + across].map(|at| self.read_lane(from, step.arith.from, Some(at), readable));
            step.arith.apply([far, near, Cell::default()]).0
        };
        let is_fine = matches!(step.op, Op::DdxFine | Op::DdyFine);
        let mut result = along(if is_fine { lane & !across } else { quad });
        // A device picks the row or column of a coarse derivative.
        let is_open = !is_fine
            && self.program.model.latitude.contains(Latitude::DEVICE)
            && along(quad + 3 - across).bits != result.bits;
        let may_be_fine = step.arith.has_open_result() && along(lane & !across).bits != result.bits;
        let tags = Tags::UNDEFINED.when((readable >> quad) & 15 != 15)
            | Tags::LANES.when(is_open)
            | Tags::OVERFLOW.when(may_be_fine).as_choice();
        result.shadow = Shadow { tags: result.shadow.tags | tags, ..result.shadow };
        result
    }
}
