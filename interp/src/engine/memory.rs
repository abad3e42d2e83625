//! Memory that threads share: its bytes, what is known about them, and who touched them last.

use std::hint::select_unpredictable;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{AtomicOp, Coherence};

use super::arith::read_as;
use super::order::{Accessor, Delay, MANY, RACE, Scope, Stamp};
use super::shadow::{Cell, Shadow, Tags};
use super::word::{Unchanged, Word, Writer, Writes, overwrite_unordered};

const PAGE: usize = 64;

/// What one atomic does.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// `None` is a compare-exchange.
    pub op: Option<AtomicOp>,
    pub is_observed: bool,
    pub only_reads: bool,
    pub scope: Scope,
}

/// A scalar that was stored where only the order of atomics decides, as in a list that threads append to.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub thread: u32,
    pub offset: usize,
    pub size: usize,
    /// It is the same in every order.
    pub value: Cell,
}

/// Reads that a later access turned out to conflict with. A second run spoils them as they happen.
#[derive(Clone, Debug, Default)]
pub(super) struct Disputes {
    /// By unit and epoch; epoch 0 stands for all. With the writer if there is only one, whose own reads come in order.
    loads: FxHashMap<(usize, u32), (Tags, Option<u32>)>,
    atomics: FxHashSet<(usize, u32)>,
}

impl Disputes {
    pub fn is_empty(&self) -> bool {
        self.loads.is_empty() && self.atomics.is_empty()
    }
}

/// The contents of a buffer, an image, a counter or groupshared memory.
#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    bytes: Vec<u8>,
    /// A unit is `1 << shift` bytes: the narrowest access that the shader makes.
    shift: u32,
    /// Only what has been touched through a writable view.
    pages: Vec<Option<Box<[Word; PAGE]>>>,
    untouched: Shadow,
    /// Why writes that this run did not make might have been made, and by whom.
    unseen: Tags,
    unseen_writers: FxHashSet<u32>,
    /// `None` once there may be other writes whose place or value is in doubt.
    records: Option<Vec<Record>>,
    /// The units of coherent memory that this group has stored to since its last fence for the whole device.
    unreleased: Vec<usize>,
    /// Whether the order of the groups may matter here.
    pub(super) groups_met: bool,
    pub(super) foreseen: Disputes,
    pub(super) disputes: Disputes,
}

impl Memory {
    pub(super) fn new(name: String, bytes: Vec<u8>, unit: u32, untouched: Shadow) -> Self {
        let (pages, unseen, unseen_writers, unreleased, groups_met, foreseen, disputes) = Default::default();
        let (shift, records) = (unit.ilog2(), Some(Vec::new()));
        Self {
            name,
            bytes,
            shift,
            pages,
            untouched,
            unseen,
            unseen_writers,
            records,
            unreleased,
            groups_met,
            foreseen,
            disputes,
        }
    }

    /// The memory that another engine left, where whatever differs from `initial` counts as written.
    pub fn observed(name: String, initial: &[u8], bytes: Vec<u8>) -> Self {
        let mut memory = Self::new(name, bytes, 4, Shadow::CLEAN);
        for (offset, byte) in initial.iter().enumerate() {
            if memory.bytes.get(offset).is_some_and(|now| now != byte) {
                memory.word(offset / 4).writer = Stamp { thread: MANY, epoch: 1 };
            }
        }
        memory
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Starts again from `bytes`, for the next group.
    pub(super) fn reset(&mut self, bytes: &[u8]) {
        self.bytes.copy_from_slice(bytes);
        let blank = Word { shadow: self.untouched, ..Word::default() };
        self.pages.iter_mut().flatten().for_each(|page| page.fill(blank));
        self.unseen = Tags::empty();
        self.unseen_writers.clear();
    }

    #[inline(always)]
    pub(super) fn holds(&self, offset: usize, size: usize) -> bool {
        offset + size <= self.bytes.len()
    }

    /// The little-endian value of `size` bytes.
    #[inline(always)]
    pub fn bits(&self, offset: usize, size: usize) -> u64 {
        let bytes = &self.bytes[offset..offset + size];
        match <[u8; 4]>::try_from(bytes) {
            Ok(word) => u32::from_le_bytes(word).into(),
            Err(_) => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        }
    }

    #[inline(always)]
    fn set_bits(&mut self, offset: usize, size: usize, bits: u64) {
        match size {
            4 => self.bytes[offset..offset + 4].copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => self.bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]),
        }
    }

    #[inline(always)]
    fn units(&self, offset: usize, size: usize) -> std::ops::Range<usize> {
        offset >> self.shift..((offset + size - 1) >> self.shift) + 1
    }

    #[inline(always)]
    fn word(&mut self, unit: usize) -> &mut Word {
        if !matches!(self.pages.get(unit / PAGE), Some(Some(_))) {
            self.add_page(unit / PAGE);
        }
        match &mut self.pages[unit / PAGE] {
            Some(page) => &mut page[unit % PAGE],
            None => unreachable!("the page was just added"),
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.pages.resize(self.pages.len().max(page + 1), None);
        self.pages[page] = Some(Box::new([Word { shadow: self.untouched, ..Word::default() }; PAGE]));
    }

    fn existing_word(&self, offset: usize) -> Option<&Word> {
        let unit = offset >> self.shift;
        Some(&self.pages.get(unit / PAGE)?.as_ref()?[unit % PAGE])
    }

    /// Whether nothing has been touched through a writable view, so that a read-only one needs no record.
    #[inline(always)]
    pub(super) fn is_pristine(&self) -> bool {
        self.pages.is_empty() && self.unseen.is_empty()
    }

    /// The record and the bytes of an aligned word that is one unit, if it has a record yet.
    #[inline(always)]
    fn quiet_word(&mut self, offset: usize) -> Option<(&mut Word, &mut [u8; 4])> {
        let unit = offset / 4;
        let word = &mut self.pages.get_mut(unit / PAGE)?.as_mut()?[unit % PAGE];
        Some((word, self.bytes.as_chunks_mut().0.get_mut(unit)?))
    }

    /// Gives such a word a record, which [`Memory::quick_load`] and [`Memory::quick_store`] need.
    pub(super) fn prepare(&mut self, offset: usize) {
        self.word(offset / 4);
    }

    /// What is known of one unit.
    pub(super) fn shadow_at(&self, offset: usize) -> Shadow {
        self.existing_word(offset).map_or(self.untouched, |word| word.shadow)
    }

    /// Whether [`Memory::quick_load`] and [`Memory::quick_store`] may be tried.
    pub(super) fn is_quiet(&self, by: Accessor) -> bool {
        self.shift == 2
            && self.unseen.is_empty()
            && self.foreseen.loads.is_empty()
            && by.coherence == Coherence::Group
            && !by.waves.have_barriers
    }

    /// As [`Memory::load`] of an aligned word that races with nothing. Otherwise does nothing.
    #[inline(always)]
    pub(super) fn quick_load(&mut self, offset: usize, by: Accessor) -> Option<(u32, Tags)> {
        let (word, bytes) = self.quiet_word(offset)?;
        if word.shadow.tags.intersects(Tags::WIDTH - Tags::SINGLE) || by.may_conflict(word.writer) {
            return None;
        }
        word.reader =
            select_unpredictable(by.may_conflict(word.reader), Stamp { thread: MANY, ..word.reader }, by.stamp());
        Some((u32::from_le_bytes(*bytes), word.shadow.tags))
    }

    /// As [`Memory::store`] of an aligned word that races with nothing. Otherwise does nothing.
    #[inline(always)]
    pub(super) fn quick_store(&mut self, offset: usize, value: Cell, by: Accessor) -> Option<()> {
        let (word, bytes) = self.quiet_word(offset)?;
        if by.may_conflict(word.writer) || by.may_conflict(word.reader) {
            return None;
        }
        *word =
            Word { shadow: value.shadow, writer: by.stamp(), reader: word.reader, place: by.place, ..Word::default() };
        *bytes = (value.bits as u32).to_le_bytes();
        Some(())
    }

    /// A scalar's value, without accessing it.
    pub fn peek(&self, offset: usize, size: usize) -> Cell {
        let shadows = self.units(offset, size).map(|unit| read_as(self.shadow_at(unit << self.shift), size as u32));
        Cell { bits: self.bits(offset, size), shadow: shadows.reduce(Shadow::either).unwrap_or_default() }
    }

    /// Reads a scalar, and says whether that raced.
    #[inline(always)]
    pub(super) fn load(&mut self, offset: usize, size: usize, by: Accessor) -> (Cell, bool) {
        let (mut shadow, mut spoiled) = (None::<Shadow>, Tags::empty());
        for unit in self.units(offset, size) {
            let word = self.word(unit);
            let follows_group = by.follows_group(word.writer);
            if follows_group {
                spoiled |= (Tags::ORDER | Tags::POISON).when(word.writes == Writes::Plain && !word.released);
            } else if by.conflicts(word.writer) && !word.is_settled(by) {
                spoiled |= by.clash(word.writer);
            }
            if by.coherence == Coherence::PerAccess && word.writer.epoch != 0 && word.writer.thread != by.thread {
                spoiled |= RACE.when(!(word.available && by.marked));
            }
            word.note_reader(by);
            let read = if word.shadow.tags.is_empty() { Shadow::CLEAN } else { read_as(word.shadow, size as u32) };
            shadow = Some(shadow.map_or(read, |earlier| earlier.either(read)));
            self.groups_met |= follows_group;
            if !self.foreseen.loads.is_empty() {
                spoiled |= self.foreseen_load(unit, by);
            }
        }
        let mut shadow = shadow.unwrap_or_default();
        shadow.tags |= spoiled;
        if !self.unseen.is_empty() {
            shadow = shadow.chosen_by(self.unseen);
        }
        (Cell { bits: self.bits(offset, size), shadow }, spoiled.contains(Tags::RACED))
    }

    #[cold]
    fn foreseen_load(&self, unit: usize, by: Accessor) -> Tags {
        let disputes = [0, by.since.in_group].into_iter().filter_map(|epoch| self.foreseen.loads.get(&(unit, epoch)));
        disputes.filter(|(_, writer)| *writer != Some(by.thread)).map(|(tags, _)| *tags).collect()
    }

    /// Notes that a write conflicts with earlier reads of a unit.
    #[cold]
    fn dispute_loads(&mut self, unit: usize, reader: Stamp, by: Accessor) -> Tags {
        if by.follows_group(reader) {
            self.groups_met = true;
            return Tags::empty();
        }
        let epoch = if by.is_other_group(reader) { 0 } else { by.since.in_group };
        let (tags, writer) = self.disputes.loads.entry((unit, epoch)).or_insert((Tags::empty(), Some(by.thread)));
        *tags |= by.clash(reader);
        writer.take_if(|writer| *writer != by.thread);
        by.clash(reader)
    }

    /// Writes a scalar, and says whether that raced.
    #[inline(always)]
    pub(super) fn store(&mut self, offset: usize, size: usize, mut value: Cell, by: Accessor) -> bool {
        let old = self.bits(offset, size);
        // A mask of defined bits describes one whole unit.
        value.shadow.tags -= Tags::PARTLY.when(size > self.unit());
        self.set_bits(offset, size, value.bits);
        let mut spoiled = Tags::empty();
        for unit in self.units(offset, size) {
            let word = self.word(unit);
            let (reader, was_defined) = (word.reader, !word.shadow.tags.contains(Tags::UNDEFINED));
            let follows_group = by.follows_group(word.writer);
            if by.conflicts(word.writer) && !follows_group {
                spoiled |= overwrite_unordered(word, Cell { bits: old, shadow: word.shadow }, value, size, by);
            } else {
                (word.shadow, word.writer, word.observed) = (value.shadow, by.stamp(), false);
            }
            (word.writes, word.available, word.released, word.place) = (Writes::Plain, by.marked, false, by.place);
            word.unchanged = Unchanged::No;
            self.groups_met |= follows_group;
            self.unreleased.extend((by.coherence != Coherence::Group && by.group_epoch != 0).then_some(unit));
            if by.conflicts(reader) && (old != value.bits || !was_defined) {
                spoiled |= self.dispute_loads(unit, reader, by);
            }
        }
        spoiled.contains(Tags::RACED)
    }

    /// Gives the old value, and says whether it raced.
    pub(super) fn atomic(
        &mut self,
        (offset, size): (usize, usize),
        Atomic { op, is_observed, only_reads, scope }: Atomic,
        by: Accessor,
        update: impl FnOnce(Cell) -> Cell,
    ) -> (Cell, bool) {
        let mut old = self.peek(offset, size).chosen_by(self.unseen);
        let new = update(old);
        self.set_bits(offset, size, new.bits);
        let kind = op.filter(|&op| op != AtomicOp::Exchange).map_or(Writes::Atomic, Writes::Commuting);
        let mut spoiled = Tags::empty();
        for unit in self.units(offset, size) {
            let word = self.word(unit);
            let Word { writer, reader, writes, observed, .. } = *word;
            word.note_atomic(only_reads, by);
            let is_covered = writes != Writes::Plain && by.covers(scope, writer);
            let follows_group = by.follows_group(writer) && writes == Writes::Plain
                || by.is_serial && by.is_other_group(writer) && is_covered;
            let (unordered, contended) =
                (by.is_unordered(writer) && !follows_group, by.conflicts(writer) && !follows_group);
            word.writes = match writes {
                _ if !unordered => kind,
                Writes::Plain => Writes::Plain,
                _ if writes == kind => kind,
                _ => Writes::Atomic,
            };
            let lasting = match word.writes {
                _ if !contended => Tags::empty(),
                Writes::Plain => by.clash(writer),
                _ if !is_covered => RACE,
                Writes::Atomic => Tags::ORDER,
                Writes::Commuting(_) => Tags::empty(),
            };
            word.shadow = Shadow { tags: new.shadow.tags | lasting, ..new.shadow };
            word.writer = if contended { by.joined(writer) } else { by.stamp() };
            word.place = by.place;
            (word.available, word.observed) = (true, !contended && (is_observed || unordered && observed));
            self.groups_met |= follows_group && (is_observed || observed || writes != kind || kind == Writes::Atomic);
            if contended && observed {
                self.disputes.atomics.insert((unit, if by.is_other_group(writer) { 0 } else { by.since.in_group }));
            }
            let foreseen = [0, by.since.in_group].iter().any(|&epoch| self.foreseen.atomics.contains(&(unit, epoch)));
            old.shadow.tags |= lasting | Tags::ORDER.when(contended || foreseen);
            spoiled |= lasting;
            if by.conflicts(reader) && !only_reads {
                spoiled |= self.dispute_loads(unit, reader, by);
            }
        }
        (old, spoiled.contains(Tags::RACED))
    }

    /// Notes that a thread might have written anywhere, had `choice` gone another way.
    pub(super) fn doubt(&mut self, thread: u32, choice: Tags, is_record: bool) {
        self.records.take_if(|_| !is_record);
        self.unseen |= choice;
        self.unseen_writers.insert(thread);
    }

    /// Notes a store for which [`Memory::doubt`] was told to expect a record. With `None`, it was dropped.
    pub(super) fn record(&mut self, record: Option<Record>) {
        match (&mut self.records, record.filter(|record| !record.value.shadow.tags.is_tainted())) {
            (Some(records), Some(record)) => records.push(record),
            (records, _) => *records = None,
        }
    }

    /// In the order of their stores. Empty unless they are all that is in doubt, and each is still there.
    pub fn records(&self) -> &[Record] {
        let (records, mut offsets) = (self.records.as_deref().unwrap_or_default(), FxHashSet::default());
        let is_intact = |record: &Record| {
            offsets.insert(record.offset) && self.bits(record.offset, record.size) == record.value.bits
        };
        if records.iter().all(is_intact) { records } else { &[] }
    }

    /// A fence for the whole device.
    pub(super) fn release(&mut self) {
        for unit in std::mem::take(&mut self.unreleased) {
            self.word(unit).released = true;
        }
    }

    pub(super) fn begin_group(&mut self) {
        self.unreleased.clear();
    }

    /// Becomes the memory of a group that has yielded, and keeps the disputes of all groups.
    pub(super) fn take_over(&mut self, own: Self) {
        *self = Self { disputes: std::mem::take(&mut self.disputes), ..own };
    }

    /// For a group that yields.
    pub(super) fn take_unreleased(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.unreleased)
    }

    /// For a group that goes on after it has yielded. Gives the words that it went through.
    pub(super) fn resume(&mut self, delay: &Delay, unreleased: Vec<usize>) -> usize {
        self.unreleased = unreleased;
        let mut count = 0;
        for word in self.pages.iter_mut().flatten().flat_map(|page| page.iter_mut()) {
            delay.apply(&mut word.writer.epoch);
            delay.apply(&mut word.reader.epoch);
            count += 1;
        }
        count
    }

    /// Takes the bytes that another stage has left.
    pub fn overwrite(&mut self, bytes: &[u8]) {
        self.bytes.copy_from_slice(bytes);
    }

    pub fn unit(&self) -> usize {
        1 << self.shift
    }

    /// The offset of each unit that was written, in order.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        let pages = self.pages.iter().enumerate().filter_map(|(index, page)| Some((index * PAGE, page.as_ref()?)));
        let words = pages.flat_map(|(first, page)| (first..).zip(page.iter()));
        words.filter(|(_, word)| word.writer.epoch != 0).map(|(unit, _)| unit << self.shift)
    }

    /// The tags of one unit as it was written.
    pub fn tags_at(&self, offset: usize) -> Tags {
        self.shadow_at(offset).tags
    }

    /// The one thread that wrote here last.
    pub fn writer(&self, offset: usize) -> Option<u32> {
        let writer = self.existing_word(offset)?.writer;
        (writer.epoch != 0 && !writer.is_several()).then_some(writer.thread)
    }

    /// The step that wrote here last.
    pub fn place(&self, offset: usize) -> Option<Writer> {
        self.existing_word(offset).filter(|word| word.writer.epoch != 0).map(|word| word.place)
    }

    /// Why a write that this run did not make could have changed a unit. Without barriers, a word that one thread
    /// stored to is safe from the others, whose writes would race.
    pub fn unseen_at(&self, offset: usize, has_barriers: bool) -> Tags {
        let is_plain = self.existing_word(offset).is_some_and(|word| word.writes == Writes::Plain);
        let is_safe = !has_barriers
            && is_plain
            && self.writer(offset).is_some_and(|thread| !self.unseen_writers.contains(&thread));
        self.unseen.when(!is_safe)
    }
}
