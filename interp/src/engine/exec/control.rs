//! Masks: which lanes run, which wait, and what to make of a branch that could have gone either way.
//!
//! Lanes that branch on a value which is undefined or not pinned down follow its bits, but stay in doubt until every
//! path from the branch has rejoined. Whatever they write meanwhile is spoiled, and so is whatever the other paths
//! could have written.

use std::time::Instant;

use wavecheck_ir::{EntryFlags, Op, Scalar};

use super::{Doubt, Machine, Waiting};
use crate::engine::registers::{Slot, first_lanes, has_lane, lanes, whole_quads};
use crate::engine::shadow::{Cell, Tags};
use crate::engine::steps::{Action, Case, Label, Pc, Place, Segment, Step, View};
use crate::engine::vectors::vectorised;
use crate::engine::{Ending, Mask};
use crate::inputs::Descriptor;

/// How seldom the clock is read.
const FUEL_BETWEEN_LOOKS: u64 = 1 << 12;

impl Machine<'_> {
    /// Pays for a segment, and says whether the run goes on.
    #[inline(always)]
    pub(super) fn begin(&mut self, segment: Segment, cost: u32) -> bool {
        self.batch.segment_lanes[segment as usize] = self.batch.active;
        self.run.reached[segment as usize] = true;
        self.run.fuel_used += u64::from(cost);
        self.run.effort += u64::from(cost) * self.batch.registers.chunks.div_ceil(2) as u64;
        if self.run.fuel_used > self.next_look {
            self.look_at_limits();
        }
        matches!(self.run.ending, Ending::Finished)
    }

    #[cold]
    fn look_at_limits(&mut self) {
        self.next_look = self.settings.fuel.min(self.run.fuel_used + FUEL_BETWEEN_LOOKS);
        if self.run.fuel_used > self.settings.fuel {
            self.halt(Ending::OutOfFuel);
        } else if self.settings.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.halt(Ending::OutOfTime);
        }
    }

    #[inline(always)]
    fn continue_with(&mut self, active: Mask, otherwise: Pc) {
        self.batch.active = active & self.batch.alive;
        if self.batch.active == 0 {
            self.batch.pc = otherwise;
        }
    }

    #[inline(always)]
    pub(super) fn resume_lanes(&mut self, which: impl FnOnce(&mut Waiting) -> &mut Mask, label: Label, otherwise: Pc) {
        let lanes = std::mem::take(which(&mut self.batch.waiting[label as usize]));
        self.continue_with(lanes, otherwise);
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, label: Label, condition: Slot, otherwise: Pc) {
        self.switch(label, condition, Scalar::Bool);
        let taken = self.batch.registers.lanes_where(condition, |word| word != 0);
        self.take_arm(label, taken, otherwise);
    }

    #[inline(always)]
    pub(super) fn switch(&mut self, label: Label, selector: Slot, scalar: Scalar) {
        self.batch.waiting[label as usize].next = self.batch.active;
        let tagged = self.batch.registers.tagged(selector, self.batch.active);
        if tagged != 0 {
            self.doubt(label, selector, scalar, tagged);
        }
    }

    #[inline(always)]
    pub(super) fn case(&mut self, case: &Case) {
        let registers = &self.batch.registers;
        let mut taken = 0;
        for &value in &case.values {
            let low = registers.lanes_where(case.selector, |word| word == value as u32);
            let is_wide = case.scalar.bits() == 64;
            taken |= if is_wide {
                low & registers.lanes_where(case.selector + 1, |word| word == (value >> 32) as u32)
            } else {
                low
            };
        }
        self.take_arm(case.label, taken, case.next);
    }

    #[inline(always)]
    fn take_arm(&mut self, label: Label, taken: Mask, otherwise: Pc) {
        let next = &mut self.batch.waiting[label as usize].next;
        let taken = taken & *next;
        *next &= !taken;
        self.continue_with(taken, otherwise);
    }

    #[inline(always)]
    pub(super) fn again(&mut self, label: Label, start: Pc) {
        let after = std::mem::replace(&mut self.batch.pc, start);
        self.resume_lanes(|waiting| &mut waiting.next, label, after);
        let iterations = &mut self.batch.iterations[label as usize];
        *iterations = if self.batch.active == 0 { 0 } else { iterations.wrapping_add(1) };
        if self.program.has_loop_limits {
            self.check_loop_limit(label);
        }
    }

    #[cold]
    fn check_loop_limit(&mut self, label: Label) {
        let limit = self.program.constructs[label as usize].limit;
        if limit.is_some_and(|limit| self.batch.iterations[label as usize] > limit) {
            for lane in lanes(self.batch.active) {
                self.undefined("a loop goes round more often than its [unroll] says", lane, Tags::empty());
            }
        }
    }

    #[inline(always)]
    pub(super) fn end(&mut self, label: Label, otherwise: Pc) {
        if self.batch.doubted != 0 {
            self.settle_doubts(label);
        }
        self.resume_lanes(|waiting| &mut waiting.done, label, otherwise);
    }

    /// Runs the step that ends a region, to spare it a trip through the loop.
    #[inline(always)]
    pub(super) fn leave_region(&mut self) {
        let step = self.program.steps.get(self.batch.pc as usize);
        if let Some(&Step::Again { label, start }) = step {
            self.batch.pc += 1;
            self.again(label, start);
        } else if let Some(&Step::Else { label, next }) = step {
            self.batch.pc += 1;
            self.resume_lanes(|waiting| &mut waiting.next, label, next);
        }
        if let Some(&Step::End { label, next }) = self.program.steps.get(self.batch.pc as usize) {
            self.batch.pc += 1;
            self.end(label, next);
        }
    }

    pub(super) fn unreachable(&mut self) {
        for lane in lanes(self.batch.active) {
            self.undefined("control reaches a place that is marked unreachable", lane, Tags::empty());
        }
    }

    pub(super) fn discard(&mut self, terminates: bool) {
        let batch = &mut self.batch;
        batch.helpers |= batch.active;
        if terminates {
            batch.alive &= !batch.active;
        }
        // A quad of helpers has nothing left to help, and need not finish its loops.
        if !self.program.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS) {
            let needed = batch.alive & (!batch.helpers | batch.doubted);
            batch.alive &= whole_quads(needed);
        }
        batch.active &= batch.alive;
    }

    pub(super) fn is_helper(&mut self, to: Slot) {
        for lane in lanes(self.batch.active) {
            let cell = Cell::tagged(has_lane(self.batch.helpers, lane).into(), self.path_choice(lane));
            self.batch.registers.set_cell(to, lane, cell);
        }
    }

    /// Why any of these lanes might have been somewhere else.
    pub(super) fn paths_choice(&self, among: Mask) -> Tags {
        self.batch.doubts.iter().filter(|doubt| doubt.lanes & among != 0).map(|doubt| doubt.choice).collect()
    }

    #[inline(always)]
    pub(super) fn path_choice(&self, lane: usize) -> Tags {
        if self.batch.doubted == 0 { Tags::empty() } else { self.paths_choice(1 << lane) }
    }

    #[cold]
    fn doubt(&mut self, label: Label, selector: Slot, scalar: Scalar, tagged: Mask) {
        let constructs = &self.program.constructs;
        let (mut until, mut from) = (label, self.batch.pc);
        while constructs[until as usize].leaks {
            until = constructs[until as usize].parent;
            from = if constructs[until as usize].is_loop { constructs[until as usize].start } else { from };
        }
        for lane in lanes(tagged) {
            let selector = self.batch.registers.get(selector, scalar, lane);
            let choice = selector.as_choice();
            if selector.shadow.tags.contains(Tags::UNDEFINED) {
                self.used_undefined("a branch depends on an undefined value", choice, lane);
                if !has_lane(self.batch.helpers, lane) {
                    let thread = self.thread(lane);
                    self.run.undefined_branch.get_or_insert((self.batch.pc - 1, thread));
                }
            }
            if choice.is_empty() {
                continue;
            }
            self.run.unsure_threads.insert(self.thread(lane));
            self.batch.doubted |= 1 << lane;
            match self
                .batch
                .doubts
                .iter_mut()
                .find(|doubt| (doubt.until, doubt.from, doubt.choice) == (until, from, choice))
            {
                Some(doubt) => doubt.lanes |= 1 << lane,
                None => self.batch.doubts.push(Doubt { until, from, lanes: 1 << lane, choice }),
            }
        }
        if self.program.has_barriers {
            // Other threads may read, past a barrier, what another path would have written.
            self.foresee_writes(until, from);
        }
    }

    fn foresee_writes(&mut self, until: Label, from: Pc) {
        let program = self.program;
        let is_end = |step: &Step| matches!(step, Step::End { label, .. } if *label == until);
        let steps = program.steps[from as usize..].iter().take_while(|step| !is_end(step));
        if steps.clone().any(|step| matches!(step, Step::Barrier(_))) {
            let (doubted, choice) = (self.batch.doubted, self.paths_choice(self.batch.doubted));
            steps.for_each(|step| self.spoil_shared_writes(step, doubted, choice));
        }
    }

    #[cold]
    fn settle_doubts(&mut self, label: Label) {
        let program = self.program;
        let settled: Vec<Doubt> = self.batch.doubts.extract_if(.., |doubt| doubt.until == label).collect();
        self.batch.doubted = self.batch.doubts.iter().fold(0, |all, doubt| all | doubt.lanes);
        for Doubt { from, lanes, choice, .. } in settled {
            let steps = &program.steps[from as usize..self.batch.pc as usize];
            self.run.fuel_used += steps.len() as u64;
            self.run.effort += steps.len() as u64;
            for step in steps {
                self.spoil_own_writes(step, lanes, choice);
                self.spoil_shared_writes(step, lanes, choice);
            }
        }
    }

    fn spoil_own_writes(&mut self, step: &Step, among: Mask, choice: Tags) {
        match step {
            Step::Merge { to, count, .. } => self.spoil_slots(*to..to + count, among, choice),
            Step::Memory(access) => {
                if let (Action::Store, Place::Thread(cells)) = (access.action, &access.place) {
                    self.spoil_slots(cells.clone(), among, choice);
                }
            }
            Step::Effect(_) => {
                lanes(among).for_each(|lane| self.run.effects.entry(self.thread(lane)).or_default().1 |= choice)
            }
            Step::Query(flat) if !matches!(flat.imm, wavecheck_ir::Imm::Ray(_)) => self.doubt_queries(among, choice),
            Step::Kill | Step::Discard => lanes(among).for_each(|lane| self.batch.discard_doubts[lane] |= choice),
            _ => {}
        }
    }

    pub(super) fn spoil_slots(&mut self, slots: std::ops::Range<Slot>, among: Mask, choice: Tags) {
        vectorised!(
            self.vectors,
            for slot in slots {
                self.batch.registers.spoil(slot, among, choice);
            }
        );
    }

    fn spoil_shared_writes(&mut self, step: &Step, among: Mask, choice: Tags) {
        // Without a view, it is the group's memory.
        let view = match step {
            Step::Memory(access) if !matches!(access.action, Action::Load) && !access.action.only_reads() => {
                match access.place {
                    Place::Buffer { view, .. } => Some(view),
                    Place::Group => None,
                    Place::Thread(_) => return,
                }
            }
            Step::Image(image) if image.op == Op::ImageStore => Some(image.view),
            Step::SetMeshOutputCounts(_) | Step::DispatchMesh { .. } => None,
            _ => return,
        };
        // A lane that is a helper on this path only might have written on another.
        let helpers = if choice.intersects(Tags::UNKNOWN - Tags::LANES) { 0 } else { self.batch.helpers };
        for lane in lanes(among & first_lanes(self.batch.discard_doubts.len()) & !helpers) {
            match view {
                Some(view) => self.doubt_view(view, self.thread(lane), choice, false),
                None => self.shared.doubt(self.thread(lane), choice, false),
            }
        }
    }

    /// Notes that a thread might have written to any buffer that a handle could lead to.
    pub(super) fn doubt_view(&mut self, view: View, thread: u32, choice: Tags, is_record: bool) {
        let inputs = self.inputs;
        let could_be = |id| {
            view.resource.map_or(self.program.resources[wavecheck_ir::EntityRef::index(id)].1, |known| known == id)
        };
        let tables = inputs.tables.iter().take(self.program.resources.len()).filter(|(id, _)| could_be(*id));
        let heap = inputs.heap.iter().flatten().filter(|_| view.resource.is_none());
        for &descriptor in tables.flat_map(|(_, table)| table.iter().flatten()).chain(heap) {
            let buffers = match inputs.descriptors[descriptor as usize] {
                // A store cannot reach a counter.
                Descriptor::Buffer { buffer, .. } if is_record => [Some(buffer), None],
                Descriptor::Buffer { buffer, counter } => [Some(buffer), counter],
                ref other => [other.buffer(), None],
            };
            buffers.into_iter().flatten().for_each(|buffer| self.run.memories[buffer].doubt(thread, choice, is_record));
        }
    }
}
