//! Which accesses to shared memory are ordered with which.
//!
//! Time is counted in epochs. One starts with each group, and at each barrier. For each kind of memory, the clock
//! knows the epoch of the last barrier that ordered it within the group, and within a wave.

use wavecheck_ir::{BarrierMode, Coherence, Marks};

use super::shadow::Tags;
use super::word::Writer;

/// With a thread's number, stands for several threads of its wave.
const OF_WAVE: u32 = 1 << 31;
/// Stands for any threads.
pub(super) const MANY: u32 = u32::MAX;
pub(super) const RACE: Tags = Tags::OUT_OF_DOMAIN.union(Tags::RACED);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stamp {
    pub thread: u32,
    /// 0 is never.
    pub epoch: u32,
}

impl Stamp {
    pub fn is_several(self) -> bool {
        self.thread >= OF_WAVE
    }
}

/// The threads among which an atomic is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Device,
    Group,
    Wave,
    Thread,
}

impl Scope {
    pub fn of(marks: Marks) -> Self {
        match (marks.contains(Marks::GROUP_SCOPE), marks.contains(Marks::WAVE_SCOPE)) {
            (false, false) => Self::Device,
            (true, false) => Self::Group,
            (false, true) => Self::Wave,
            (true, true) => Self::Thread,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Buffer,
    Image,
    Shared,
}

/// The first epochs after the last barriers that ordered one kind of memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Since {
    pub in_group: u32,
    pub in_wave: u32,
}

#[derive(Clone, Default)]
pub(super) struct Clock {
    pub now: u32,
    /// The group's first epoch, and its first thread.
    pub group: u32,
    pub first_thread: u32,
    since: [Since; 3],
    /// The kinds that have been fenced since the group last waited.
    fenced: [bool; 3],
    /// For each kind, the first epoch after the last fence that did not wait.
    released: [u32; 3],
    /// When a thread last read a flag.
    noticed: u32,
}

/// Moves the epochs of a group that has yielded to after those of the groups that ran meanwhile.
#[derive(Clone)]
pub(super) struct Delay {
    epochs: std::ops::RangeInclusive<u32>,
    by: u32,
}

impl Delay {
    pub fn apply(&self, epoch: &mut u32) {
        if self.epochs.contains(epoch) {
            *epoch += self.by;
        }
    }
}

impl Clock {
    pub fn since(&self, kind: Kind) -> Since {
        self.since[kind as usize]
    }

    pub fn begin_group(&mut self, first_thread: u32) {
        let now = self.now + 1;
        *self =
            Self { now, group: now, first_thread, since: [Since { in_group: now, in_wave: 0 }; 3], ..Self::default() };
    }

    /// Goes back to the clock of a group that has yielded.
    pub fn resume(&mut self, mut own: Self) -> Delay {
        let delay = Delay { epochs: own.group..=own.now, by: self.now + 1 - own.group };
        let since = own.since.iter_mut().flat_map(|since| [&mut since.in_group, &mut since.in_wave]);
        for epoch in since.chain(&mut own.released).chain([&mut own.now, &mut own.group, &mut own.noticed]) {
            delay.apply(epoch);
        }
        *self = own;
        delay
    }

    pub fn notice(&mut self) {
        self.noticed = self.now;
    }

    /// Says whether it has ordered accesses by itself. A fence, the reading of a flag and another fence order all that
    /// the group did before the first, whichever threads took each step.
    pub fn fence(&mut self, mode: BarrierMode) -> bool {
        let resources = mode.intersects(BarrierMode::DEVICE_FENCE | BarrierMode::GROUP_FENCE);
        let kinds = [
            resources && !mode.contains(BarrierMode::NO_BUFFERS),
            resources && !mode.contains(BarrierMode::NO_IMAGES),
            mode.contains(BarrierMode::SHARED_FENCE),
        ];
        let is_of_wave = mode.contains(BarrierMode::WITHIN_WAVE);
        self.now += u32::from(is_of_wave || !mode.contains(BarrierMode::SYNC));
        let mut has_ordered = false;
        for kind in (0..3).filter(|&kind| kinds[kind]) {
            let since = &mut self.since[kind];
            if is_of_wave {
                since.in_wave = self.now;
                continue;
            }
            self.fenced[kind] = true;
            if !mode.contains(BarrierMode::SYNC) {
                let acquired = std::mem::replace(&mut self.released[kind], self.now).min(self.noticed);
                has_ordered |= acquired > since.in_group;
                since.in_group = since.in_group.max(acquired);
            }
        }
        has_ordered
    }

    /// The whole group has waited.
    pub fn pass_barrier(&mut self) {
        self.now += 1;
        for (since, fenced) in self.since.iter_mut().zip(std::mem::take(&mut self.fenced)) {
            since.in_group = if fenced { self.now } else { since.in_group };
        }
    }
}

/// Who accesses, when, and with what promises.
#[derive(Clone, Copy)]
pub(super) struct Accessor {
    pub thread: u32,
    pub epoch: u32,
    pub since: Since,
    /// The first epoch of this thread's group; 0 for memory that is the group's own.
    pub group_epoch: u32,
    pub coherence: Coherence,
    /// A store marked available, or a load marked visible.
    pub marked: bool,
    /// In a raster-ordered view.
    pub ordered: bool,
    pub place: Writer,
    pub waves: Waves,
    /// Whoever this run is compared with gives the groups the same order, so that order spoils nothing.
    pub is_serial: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Waves {
    pub first_thread: u32,
    pub size_log2: u8,
    pub have_barriers: bool,
}

impl Accessor {
    #[inline(always)]
    pub fn stamp(self) -> Stamp {
        Stamp { thread: self.thread, epoch: self.epoch }
    }

    #[inline(always)]
    pub fn is_other_group(self, stamp: Stamp) -> bool {
        // One comparison, which epoch 0 fails.
        stamp.epoch.wrapping_sub(1) < self.group_epoch.saturating_sub(1)
    }

    fn is_own_wave(self, stamp: Stamp) -> bool {
        let wave = |thread: u32| thread.wrapping_sub(self.waves.first_thread) >> self.waves.size_log2;
        stamp.thread != MANY && !self.is_other_group(stamp) && wave(stamp.thread & !OF_WAVE) == wave(self.thread)
    }

    /// Whether no barrier of the whole group lies between.
    #[inline(always)]
    pub fn is_unordered(self, stamp: Stamp) -> bool {
        (stamp.epoch >= self.since.in_group) | self.is_other_group(stamp)
    }

    /// As [`Accessor::conflicts`], where waves have no barriers.
    #[inline(always)]
    pub fn may_conflict(self, stamp: Stamp) -> bool {
        self.is_unordered(stamp) & (stamp.thread != self.thread)
    }

    #[inline(always)]
    pub fn conflicts(self, stamp: Stamp) -> bool {
        self.may_conflict(stamp) && !(stamp.epoch < self.since.in_wave && self.is_own_wave(stamp))
    }

    /// Whether this comes after an earlier group's access to coherent memory, in every run that counts.
    pub fn follows_group(self, stamp: Stamp) -> bool {
        self.is_serial && self.coherence != Coherence::Group && self.is_other_group(stamp)
    }

    pub fn covers(self, scope: Scope, stamp: Stamp) -> bool {
        match scope {
            Scope::Device => true,
            Scope::Group => !self.is_other_group(stamp),
            Scope::Wave => self.is_own_wave(stamp),
            Scope::Thread => false,
        }
    }

    /// What a conflict makes of a value. Groups may well have agreed on an order through atomics.
    pub fn clash(self, stamp: Stamp) -> Tags {
        if self.ordered || self.coherence != Coherence::Group && self.is_other_group(stamp) {
            Tags::ORDER
        } else {
            RACE
        }
    }

    /// The stamp for this access together with an earlier, conflicting one.
    #[inline(always)]
    pub fn joined(self, stamp: Stamp) -> Stamp {
        match self.is_own_wave(stamp) {
            true => Stamp { thread: self.thread | OF_WAVE, epoch: self.epoch },
            false => Stamp { thread: MANY, ..stamp },
        }
    }
}
