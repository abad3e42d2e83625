//! Spreads the groups of a launch over threads.
//!
//! Each thread runs consecutive groups on its own copy of the buffers, and the copies are merged in order. Groups that
//! do not race write different bytes, or meet only in atomics whose results they ignore, so the outcome is that of one
//! thread.

use std::ops::Range;
use std::thread;

use strum::VariantArray;
use wavecheck_ir::{AtomicOp, Scalar};
use wavecheck_wasm::AtomicMark;

use super::Tier;
use super::instance::{Instance, PAGE};
use super::launch::{Launch, Results};
use crate::engine::Ending;
use crate::image::Component;

pub(super) fn run(launch: &Launch<'_>, tier: Tier, threads: usize) -> Result<Results, Ending> {
    let keeps_marks = launch.interface.has_buffer_atomics;
    let each = launch.end as u64 + if keeps_marks { launch.buffer_bytes() } else { 0 };
    let threads =
        (threads as u64).min(launch.groups).min(launch.memory_limit() as u64 / each.next_multiple_of(PAGE as u64));
    if threads > 1 && !launch.interface.groups_communicate {
        let share = |index: u64| launch.groups * index / threads..launch.groups * (index + 1) / threads;
        if let Some(results) = in_parallel(launch, tier, (0..threads).map(share).collect(), keeps_marks) {
            return results;
        }
    }
    run_share(launch, tier, 0..launch.groups, false)
}

fn run_share(launch: &Launch<'_>, tier: Tier, groups: Range<u64>, keeps_marks: bool) -> Result<Results, Ending> {
    let mut instance = Instance::new(launch, tier, keeps_marks)?;
    groups.into_iter().try_for_each(|group| instance.run(group, launch.settings.fuel).map(drop))?;
    Ok(instance.finish())
}

/// Gives `None` if the system has no threads to give, or the copies cannot be merged.
fn in_parallel(
    launch: &Launch<'_>,
    tier: Tier,
    shares: Vec<Range<u64>>,
    keeps_marks: bool,
) -> Option<Result<Results, Ending>> {
    let parts: Result<Vec<Results>, Ending> = thread::scope(|scope| {
        let start = |share| {
            thread::Builder::new().spawn_scoped(scope, move || run_share(launch, tier, share, keeps_marks)).ok()
        };
        let workers: Vec<_> = shares.into_iter().map(start).collect::<Option<_>>()?;
        let join = |worker: thread::ScopedJoinHandle<'_, _>| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        Some(workers.into_iter().map(join).collect())
    })?;
    match parts {
        Ok(parts) => {
            let mut parts = parts.into_iter();
            let first = parts.next()?;
            parts.try_fold(first, |whole, part| merge(launch, whole, part)).map(Ok)
        }
        Err(ending) => Some(Err(ending)),
    }
}

fn merge(launch: &Launch<'_>, mut whole: Results, mut part: Results) -> Option<Results> {
    for (index, initial) in launch.inputs.buffers.iter().map(|buffer| &buffer.bytes).enumerate() {
        let (ours, theirs) = (&mut whole.buffers[index], &mut part.buffers[index]);
        if let Some(marks) = whole.marks.get_mut(index) {
            merge_atomics(initial, [ours, theirs], marks, &part.marks[index])?;
        }
        for ((ours, &theirs), &initial) in ours.iter_mut().zip(&*theirs).zip(initial) {
            *ours = if theirs == initial { *ours } else { theirs };
        }
    }
    whole.outputs.iter_mut().zip(part.outputs).for_each(|(whole, part)| whole.cells.extend(part.cells));
    whole.discarded.extend(part.discarded);
    whole.groups.extend(part.groups);
    Some(whole)
}

/// Gives both copies the total of each word at which both had atomics. Fails if the order of those would matter.
fn merge_atomics(initial: &[u8], [ours, theirs]: [&mut [u8]; 2], marks: &mut [u8], their_marks: &[u8]) -> Option<()> {
    for (index, (mark, &their_mark)) in marks.as_chunks_mut().0.iter_mut().zip(their_marks.as_chunks().0).enumerate() {
        let [own, other] = [*mark, their_mark].map(u32::from_le_bytes);
        *mark = (own | other).to_le_bytes();
        if own == 0 || other == 0 || own | other == AtomicMark::HIGH_WORD {
            continue;
        }
        let mut kinds = AtomicOp::VARIANTS.iter().flat_map(|&op| [(op, Scalar::I32), (op, Scalar::I64)]);
        let (op, scalar) = kinds.find(|&(op, scalar)| AtomicMark::of(op, scalar == Scalar::I64) == own | other)?;
        let place = 4 * index..4 * index + scalar.bytes() as usize;
        let [before, a, b] = [initial, ours, theirs].map(|bytes| Component::U64.decode(&bytes[place.clone()]));
        let total = total(op, scalar, before, a, b)?;
        [&mut *ours, &mut *theirs]
            .into_iter()
            .for_each(|bytes| Component::U64.encode(total, &mut bytes[place.clone()]));
    }
    Some(())
}

/// What two series of atomics would make of `before`, which alone made `a` and `b` of it.
fn total(op: AtomicOp, scalar: Scalar, before: u64, a: u64, b: u64) -> Option<u64> {
    let signed = |bits: &u64| scalar.signed(*bits);
    Some(match op {
        AtomicOp::Add => a.wrapping_add(b).wrapping_sub(before),
        AtomicOp::Xor => a ^ b ^ before,
        AtomicOp::And => a & b,
        AtomicOp::Or => a | b,
        AtomicOp::UMin => a.min(b),
        AtomicOp::UMax => a.max(b),
        AtomicOp::SMin => std::cmp::min_by_key(a, b, signed),
        AtomicOp::SMax => std::cmp::max_by_key(a, b, signed),
        AtomicOp::Exchange | AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => return None,
    })
}
