//! Loads, stores and atomics.

use std::ops::Range;

use wavecheck_ir::{AtomicOp, Coherence, Op, Scalar};

use super::Machine;
use super::handle::{COHERENT, DESCRIPTOR};
use super::words::Words;
use crate::engine::arith::{self, Arith};
use crate::engine::memory::{Atomic, Memory, Record};
use crate::engine::order::{Accessor, Kind, Waves};
use crate::engine::registers::{Slot, has_lane, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::{Access, Action, Leaf, Pc, Place, View};
use crate::engine::traffic::{Direction, Manner};
use crate::engine::word::Writer;
use crate::engine::{EventKind, Latitude, Mask};
use crate::inputs::Descriptor;

/// An access further into a buffer than this is a stray one, and no sign that the buffer is too small.
const MODEST_BYTES: u32 = 1 << 20;
/// From here on, some member of what is accessed may lie past 4 GiB.
const WRAPPING_OFFSET: u64 = (1 << 32) - (1 << 16);

/// The memory that one lane reaches.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// `None` is the group's.
    pub buffer: Option<usize>,
    pub by: Accessor,
    /// Whether reads must be recorded.
    pub watched: bool,
    pub is_volatile: bool,
    /// Whether it is part of the run's [`crate::engine::Traffic`].
    pub is_traffic: bool,
}

impl Reach {
    /// The same, for one scalar of the step before `pc`.
    pub fn for_part(self, pc: Pc, part: usize) -> Self {
        Self { by: Accessor { place: Writer::new(pc - 1, part), ..self.by }, ..self }
    }
}

fn combined(op: Option<AtomicOp>, scalar: Scalar, old: Cell, expected: Cell, value: Cell) -> Cell {
    let int = Scalar::int(scalar.bits()).unwrap_or(Scalar::I32);
    let apply = |op, other| Arith::plain(op, int).apply([old, other, Cell::default()]).0;
    let on_floats = |op| Arith::plain(op, scalar).apply([old, value, Cell::default()]).0;
    match op {
        None => arith::select(apply(Op::IEq, expected), value, old),
        Some(AtomicOp::Exchange) => value,
        Some(AtomicOp::Add) => apply(Op::IAdd, value),
        Some(AtomicOp::And) => apply(Op::And, value),
        Some(AtomicOp::Or) => apply(Op::Or, value),
        Some(AtomicOp::Xor) => apply(Op::Xor, value),
        Some(AtomicOp::SMin) => apply(Op::SMin, value),
        Some(AtomicOp::SMax) => apply(Op::SMax, value),
        Some(AtomicOp::UMin) => apply(Op::UMin, value),
        Some(AtomicOp::UMax) => apply(Op::UMax, value),
        Some(AtomicOp::FAdd) => on_floats(Op::FAdd),
        Some(AtomicOp::FMin) => on_floats(Op::FMin),
        Some(AtomicOp::FMax) => on_floats(Op::FMax),
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn memory(&mut self, reach: Reach) -> &mut Memory {
        match reach.buffer {
            Some(buffer) => &mut self.run.memories[buffer],
            None => &mut self.shared,
        }
    }

    fn accessor(&self, kind: Kind, coherence: Coherence, marked: bool, thread: u32) -> Accessor {
        let (clock, model) = (&self.clock, self.program.model);
        Accessor {
            thread,
            epoch: clock.now,
            since: clock.since(kind),
            group_epoch: if matches!(kind, Kind::Shared) { 0 } else { clock.group },
            coherence: if model.private_by_default { Coherence::PerAccess } else { coherence },
            marked,
            ordered: false,
            place: Writer::default(),
            waves: Waves {
                first_thread: clock.first_thread,
                size_log2: self.settings.wave_size.trailing_zeros() as u8,
                have_barriers: self.program.has_wave_barriers,
            },
            is_serial: !model.latitude.contains(Latitude::GROUP_ORDER),
        }
    }

    pub(super) fn group_reach(&self, Manner { marked, is_volatile }: Manner) -> Reach {
        let by = self.accessor(Kind::Shared, Coherence::Group, marked, 0);
        Reach { buffer: None, by, watched: true, is_volatile, is_traffic: is_volatile }
    }

    /// `None` if the handle leads to no memory, which is reported.
    pub(super) fn buffer_reach(&mut self, handle: Slot, view: View, manner: Manner, lane: usize) -> Option<Reach> {
        let (word, (descriptor, choice)) = (self.batch.registers.word(handle, lane), self.descriptor(handle, lane));
        let buffer = descriptor.map(|_| self.buffer_behind(handle, lane))?;
        if buffer.is_none() {
            self.undefined("a buffer's counter is used, but it has none", lane, choice);
        }
        let coherence =
            if word & COHERENT != 0 { Coherence::Coherent } else { self.coherence[(word & DESCRIPTOR) as usize] };
        let kind = if matches!(descriptor, Some(Descriptor::Image { .. })) { Kind::Image } else { Kind::Buffer };
        let by = Accessor { ordered: view.ordered, ..self.accessor(kind, coherence, manner.marked, self.thread(lane)) };
        let watched = view.writable || !self.run.memories[buffer?].is_pristine();
        let is_volatile = manner.is_volatile || coherence == Coherence::Volatile;
        Some(Reach {
            buffer,
            by,
            watched,
            is_volatile,
            is_traffic: is_volatile || watched && self.program.keeps_sharing,
        })
    }

    #[inline(always)]
    pub(super) fn access(&mut self, access: &Access) {
        if !matches!(access.action, Action::Store) {
            access.leaves.iter().for_each(|leaf| self.batch.registers.clear(leaf.slot, leaf.scalar));
        }
        if access.action.only_reads() {
            self.clock.notice();
        }
        let mut rest = self.batch.active;
        self.run.effort += u64::from(rest.count_ones()) * access.leaves.len() as u64 / 8;
        match access.place {
            Place::Thread(ref cells) => self.own_accesses(access, cells),
            Place::Group => self.shared_accesses(access, Some(self.group_reach(access.manner)), rest),
            Place::Buffer { handle, view } => {
                self.check_uniformity(handle);
                while let Some(first) = lanes(rest).next() {
                    let word = self.batch.registers.word(handle, first);
                    let together = rest & self.batch.registers.lanes_where(handle, |other| other == word);
                    let reach = self.buffer_reach(handle, view, access.manner, first);
                    self.shared_accesses(access, reach, together);
                    rest &= !together;
                }
            }
        }
    }

    /// A lane's address, why it might have been another, and whether an index overran on the way to it.
    fn address(&mut self, access: &Access, lane: usize) -> (usize, Tags, bool) {
        let address = self.batch.registers.cell(access.address, lane);
        let mut choice = address.as_choice();
        if let Place::Buffer { handle, .. } = access.place {
            choice |= self.batch.registers.cell(handle, lane).as_choice();
            // Our offsets stop at the greatest word. A device's may wrap, and come back into the buffer.
            let may_wrap = address.bits >= WRAPPING_OFFSET && self.program.model.latitude.contains(Latitude::DEVICE);
            choice |= Tags::OVERFLOW.when(may_wrap).as_choice();
        }
        if !choice.is_empty() {
            self.run.unsure_threads.insert(self.thread(lane));
            if choice.contains(Tags::UNDEFINED_CHOICE) {
                self.used_undefined("an address depends on an undefined value", choice, lane);
            }
        }
        (address.bits as usize, choice, address.shadow.tags.contains(Tags::OVERRUN))
    }

    /// Moves whole slots for each address that several lanes share.
    fn own_accesses(&mut self, access: &Access, cells: &Range<Slot>) {
        let (registers, active) = (&mut self.batch.registers, self.batch.active);
        let slots_of = |leaf: &Leaf| leaf.scalar.bits().div_ceil(32);
        let extent = access.leaves.iter().map(|leaf| u64::from(leaf.offset) + u64::from(slots_of(leaf))).max();
        let mut singly = registers.tagged(access.address, active);
        let mut rest = active & !singly;
        while let Some(first) = lanes(rest).next() {
            let address = registers.word(access.address, first);
            let together = rest & registers.lanes_where(access.address, |other| other == address);
            rest &= !together;
            let fits = address >= cells.start && u64::from(address) + extent.unwrap_or(0) <= cells.end.into();
            if !fits || together.count_ones() < 3 {
                singly |= together;
                continue;
            }
            for (leaf, half) in access.leaves.iter().flat_map(|leaf| (0..slots_of(leaf)).map(move |half| (leaf, half)))
            {
                let (variable, value) = (address + leaf.offset + half, leaf.slot + half);
                let (to, from) =
                    if matches!(access.action, Action::Store) { (variable, value) } else { (value, variable) };
                registers.merge(to, from, together);
            }
        }
        lanes(singly).for_each(|lane| self.own_access(access, cells, lane));
    }

    fn own_access(&mut self, access: &Access, cells: &Range<Slot>, lane: usize) {
        let (address, choice, overrun) = self.address(access, lane);
        let is_store = matches!(access.action, Action::Store);
        for leaf in &access.leaves {
            let at = address + leaf.offset as usize;
            let fits = !overrun
                && at >= cells.start as usize
                && at + leaf.scalar.bits().div_ceil(32) as usize <= cells.end as usize;
            let registers = &mut self.batch.registers;
            match (fits, is_store) {
                (true, true) => {
                    registers.set(at as Slot, leaf.scalar, lane, registers.get(leaf.slot, leaf.scalar, lane))
                }
                (true, false) => registers.set(
                    leaf.slot,
                    leaf.scalar,
                    lane,
                    registers.get(at as Slot, leaf.scalar, lane).chosen_by(choice),
                ),
                (false, _) => {
                    if !is_store {
                        registers.set(leaf.slot, leaf.scalar, lane, Cell::tagged(0, Tags::UNDEFINED).chosen_by(choice));
                    }
                    self.undefined("an index into a local array or vector is out of range", lane, choice);
                }
            }
        }
        if is_store && !choice.is_empty() {
            self.spoil_slots(cells.clone(), 1 << lane, choice);
        }
    }

    #[inline(always)]
    fn shared_accesses(&mut self, access: &Access, reach: Option<Reach>, among: Mask) {
        let batch = &self.batch;
        // A load does the same on any path.
        let is_load = matches!(access.action, Action::Load);
        let astray = if is_load { 0 } else { among & (batch.doubted | batch.helpers) };
        let mut unusual = astray | batch.registers.tagged(access.address, among);
        if let Place::Buffer { handle, .. } = access.place {
            unusual |= batch.registers.tagged(handle, among);
        }
        let plain = match reach {
            Some(reach) if (is_load || unusual == 0) && !self.settings.trace && !reach.is_traffic => {
                self.plain_accesses(access, reach, among & !unusual)
            }
            _ => 0,
        };
        for lane in lanes(among & !plain) {
            let reach = reach.map(|reach| Reach { by: Accessor { thread: self.thread(lane), ..reach.by }, ..reach });
            self.shared_access(access, reach, lane);
        }
    }

    /// The quick way with one aligned 32-bit scalar after another. Gives the lanes that it has dealt with;
    /// for the others, doing again what it has done changes nothing.
    #[inline(always)]
    fn plain_accesses(&mut self, access: &Access, reach: Reach, among: Mask) -> Mask {
        let is_word = |leaf: &Leaf| leaf.scalar.bits() == 32 && leaf.offset.is_multiple_of(4);
        if matches!(access.action, Action::Atomic { .. }) || !access.leaves.iter().all(is_word) {
            return 0;
        }
        let (registers, first_thread, pc) = (&mut self.batch.registers, self.batch.first_thread, self.batch.pc);
        let memory = match reach.buffer {
            Some(buffer) => &mut self.run.memories[buffer],
            None => &mut self.shared,
        };
        let reach_end = access.leaves.iter().map(|leaf| leaf.offset as usize + 4).max().unwrap_or(0);
        let Some(last) = memory.bytes().len().checked_sub(reach_end).map(|last| last.min(u32::MAX as usize) as u32)
        else {
            return 0;
        };
        let plain = among & registers.lanes_where(access.address, |address| (address <= last) & (address % 4 == 0));
        if !memory.is_quiet(reach.by) {
            return 0;
        }
        let mut done = plain;
        for (part, leaf) in access.leaves.iter().enumerate() {
            let each = Words { address: access.address, leaf: *leaf, first_thread, by: reach.for_part(pc, part).by };
            done &= match access.action {
                Action::Store => each.store(registers, memory, done),
                _ if reach.watched => each.load(registers, memory, done),
                _ => each.load_unwatched(registers, memory, done),
            };
        }
        done
    }

    /// Notes the size that a buffer or image would need, unless that is above `modest` on some axis.
    pub(super) fn overshoot(&mut self, buffer: usize, size: [u32; 4], modest: u32) {
        if size.iter().all(|&axis| axis <= modest) {
            let wanted = self.run.overshoots.entry(buffer).or_default();
            *wanted = std::array::from_fn(|axis| wanted[axis].max(size[axis]));
        }
    }

    #[cold]
    fn raced(&mut self, reach: Reach, lane: usize) {
        let message =
            if reach.buffer.is_some() { "a data race on a buffer or image" } else { "a data race on group memory" };
        self.report(EventKind::Race, message, lane);
    }

    #[cold]
    fn stored_undefined(&mut self, reach: Reach, tags: Tags, lane: usize) {
        if reach.buffer.is_some() {
            self.used_undefined("an undefined value is stored to a buffer or image", tags, lane);
        }
    }

    #[inline(always)]
    fn note_traffic(&mut self, reach: Reach, direction: Direction, size: usize, lane: usize) {
        if !reach.is_traffic || has_lane(self.batch.helpers, lane) {
            return;
        }
        let traffic = &mut self.run.traffic[direction as usize];
        traffic.volatile_bytes += if reach.is_volatile { size as u64 } else { 0 };
        let Some(buffer) = reach.buffer.filter(|_| self.program.keeps_sharing) else { return };
        let sharing = traffic.of_buffer(buffer);
        if matches!(reach.by.coherence, Coherence::Coherent | Coherence::Volatile) {
            sharing.is_coherent = true;
        } else if !reach.by.marked {
            sharing.private.get_or_insert(self.batch.pc - 1);
        }
    }

    /// Reads a scalar that lies within the memory.
    pub(super) fn read(&mut self, reach: Reach, offset: usize, size: usize, lane: usize) -> Cell {
        self.note_traffic(reach, Direction::Load, size, lane);
        if !reach.watched {
            return Cell::clean(self.memory(reach).bits(offset, size));
        }
        let (value, has_raced) = self.memory(reach).load(offset, size, reach.by);
        if has_raced {
            self.raced(reach, lane);
        }
        value
    }

    fn trace_write(&mut self, reach: Reach, offset: usize, size: usize) {
        if let Some(buffer) = reach.buffer.filter(|_| self.settings.trace) {
            let loc = self.program.locs[self.batch.pc as usize - 1];
            self.run.written_at.extend((offset..offset + size).map(|offset| ((buffer, offset), loc)));
        }
    }

    /// Writes a scalar that lies within the memory.
    pub(super) fn write(&mut self, reach: Reach, offset: usize, size: usize, value: Cell, lane: usize) {
        if value.shadow.tags.contains(Tags::UNDEFINED) {
            self.stored_undefined(reach, value.shadow.tags, lane);
        }
        self.trace_write(reach, offset, size);
        self.note_traffic(reach, Direction::Store, size, lane);
        if self.memory(reach).store(offset, size, value, reach.by) {
            self.raced(reach, lane);
        }
    }

    /// Whether a lane surely stores, and only the order of atomics decides where.
    pub(super) fn is_record(&self, choice: Tags, lane: usize) -> bool {
        choice == Tags::ORDER.as_choice() && self.path_choice(lane).is_empty()
    }

    fn shared_access(&mut self, access: &Access, reach: Option<Reach>, lane: usize) {
        let (address, choice, overrun) = self.address(access, lane);
        if overrun {
            // A compiler may spill what is indexed to a local array, where the same overrun is undefined behaviour.
            self.run.unsure_threads.insert(self.thread(lane));
        }
        let is_load = matches!(access.action, Action::Load);
        let is_dropped = !is_load && has_lane(self.batch.helpers, lane);
        let is_record = matches!(access.action, Action::Store) && !is_dropped && self.is_record(choice, lane);
        match access.place {
            _ if is_load || is_dropped || choice.is_empty() => {}
            Place::Buffer { view, .. } => self.doubt_view(view, self.thread(lane), choice, is_record),
            _ => self.shared.doubt(self.thread(lane), choice, false),
        }
        self.run.effort += 2 * access.leaves.len() as u64;
        for (part, &leaf) in access.leaves.iter().enumerate() {
            let reach = reach.map(|reach| reach.for_part(self.batch.pc, part));
            let (offset, size) = (address + leaf.offset as usize, leaf.scalar.bytes() as usize);
            let inside = reach.filter(|&reach| self.memory(reach).holds(offset, size));
            if let (Some(buffer), None, true) = (reach.and_then(|reach| reach.buffer), inside, choice.is_empty()) {
                self.overshoot(buffer, [u32::try_from(offset + size).unwrap_or(u32::MAX), 0, 0, 0], MODEST_BYTES);
            }
            let is_group = matches!(access.place, Place::Group);
            let is_stray = inside.is_none()
                && matches!(access.place, Place::Buffer { handle, .. } if matches!(self.descriptor_behind(handle, lane), Some(Descriptor::Addressed { .. })));
            let is_bad =
                overrun || is_stray || inside.is_some() && offset % size.min(4) != 0 || is_group && inside.is_none();
            if is_bad && is_group {
                self.undefined("an index into group memory is out of range", lane, choice);
            } else if is_stray && !is_load && !is_dropped {
                self.undefined("an address that is written leads to no memory", lane, choice);
            } else if is_bad && !is_load && !is_dropped {
                self.undefined(
                    "a buffer is written at a misaligned address, or past the end of an inner array",
                    lane,
                    choice,
                );
            }
            if let Some(reach) = reach.filter(|_| is_record) {
                let (thread, value) = (self.thread(lane), self.batch.registers.get(leaf.slot, leaf.scalar, lane));
                self.memory(reach).record(inside.filter(|_| !is_bad).map(|_| Record { thread, offset, size, value }));
            }
            let result = match inside.filter(|_| !is_dropped && !(is_bad && (is_group || !is_load))) {
                Some(reach) => self.operate(access, leaf, reach, offset, choice, lane),
                None if is_dropped => Cell::tagged(0, Tags::LANES),
                None => Cell::tagged(0, Tags::OUT_OF_DOMAIN.when(!is_load)),
            };
            if !matches!(access.action, Action::Store) {
                let shadow = Shadow { tags: result.shadow.tags | Tags::OUT_OF_DOMAIN.when(is_bad), ..result.shadow };
                self.batch.registers.set(leaf.slot, leaf.scalar, lane, Cell { shadow, ..result }.chosen_by(choice));
            }
        }
    }

    fn operate(&mut self, access: &Access, leaf: Leaf, reach: Reach, offset: usize, choice: Tags, lane: usize) -> Cell {
        let (scalar, size, choice) = (leaf.scalar, leaf.scalar.bytes() as usize, choice | self.path_choice(lane));
        let operand = |slot| self.batch.registers.get(slot, scalar, lane);
        match access.action {
            Action::Load => match self.read(reach, offset, size, lane) {
                word if scalar == Scalar::Bool => Cell::tagged((word.bits != 0).into(), word.shadow.as_bits()),
                value => value,
            },
            Action::Store => {
                self.write(reach, offset, size, operand(leaf.slot).chosen_by(choice), lane);
                Cell::default()
            }
            Action::Atomic { op, expected, value, is_observed } => {
                let (expected, value) = (operand(expected), operand(value));
                self.trace_write(reach, offset, size);
                let update = |old| combined(op, scalar, old, expected, value).chosen_by(choice);
                let atomic = Atomic { op, is_observed, only_reads: access.action.only_reads(), scope: access.scope };
                let (old, has_raced) = self.memory(reach).atomic((offset, size), atomic, reach.by, update);
                if has_raced {
                    self.raced(reach, lane);
                }
                old
            }
        }
    }
}
