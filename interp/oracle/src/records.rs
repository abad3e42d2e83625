//! Compares what threads have appended to a list, in whatever order.
//!
//! A value that does not depend on the order of atomics is stored in every order, if only its place does. So two runs
//! that have lost no such record must hold the same ones, as multisets.

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Cell, Memory, Record};

use crate::cell::{Leeway, Verdict, judge};

/// So many records are sought among all of the other side's, where they are floats with bounds.
const MOST_SOUGHT: usize = 16;

/// Each record by its thread, and by how many that thread had stored before it.
fn by_turn(records: &[Record]) -> impl Iterator<Item = ((u32, usize), &Record)> {
    let mut counts = FxHashMap::<u32, usize>::default();
    records.iter().map(move |record| {
        ((record.thread, *counts.entry(record.thread).and_modify(|count| *count += 1).or_default()), record)
    })
}

/// For the offsets of `before`'s records that can be judged, the two values to compare there.
pub(crate) fn matched(sides: [&Memory; 2]) -> FxHashMap<usize, [Cell; 2]> {
    let [old, new] = sides.map(Memory::records);
    let is_like = |a: &Record, b: &Record| a.size == b.size;
    // A compiler may store the same bytes in other pieces.
    if old.is_empty() || old.len() != new.len() {
        return FxHashMap::default();
    }
    let verdict =
        |a: &Record, b: &Record| judge(a.value, b.value, Leeway { lower_precision: true, ..Leeway::default() });
    let at_offset: FxHashMap<usize, &Record> = new.iter().map(|record| (record.offset, record)).collect();
    let in_turn: FxHashMap<(u32, usize), &Record> =
        by_turn(&sorted(new)).map(|(turn, record)| (turn, at_offset[&record.offset])).collect();
    let old = sorted(old);
    let is_reordering = by_turn(&old).all(|(turn, record)| {
        at_offset.contains_key(&record.offset) && in_turn.get(&turn).is_some_and(|twin| is_like(record, twin))
    });

    let is_exact = old.iter().chain(new).all(|record| !record.value.shadow.has_open_bits());
    let mut surplus = FxHashMap::<u64, isize>::default();
    old.iter().for_each(|record| *surplus.entry(record.value.bits).or_default() += 1);
    new.iter().for_each(|record| *surplus.entry(record.value.bits).or_default() -= 1);
    let mut sought = 0;
    let mut is_unmatched = |a: &Record, b: &Record| {
        let differs = |a, b| matches!(verdict(a, b), Verdict::Differs(_));
        sought += 1;
        match is_exact {
            true => surplus[&a.value.bits] > 0,
            false => sought <= MOST_SOUGHT && (new.iter().all(|b| differs(a, b)) || old.iter().all(|a| differs(a, b))),
        }
    };
    let judged = by_turn(&old).filter_map(|(turn, record)| {
        let twin = in_turn.get(&turn).or_else(|| at_offset.get(&record.offset)).filter(|twin| is_like(record, twin))?;
        let counts = match verdict(record, twin) {
            Verdict::Differs(_) => is_unmatched(record, twin),
            _ => is_reordering,
        };
        counts.then_some((record.offset, [record.value, twin.value]))
    });
    judged.collect()
}

/// By offset, since a compiler may store the fields of one record in any order.
fn sorted(records: &[Record]) -> Vec<Record> {
    let mut records = records.to_vec();
    records.sort_unstable_by_key(|record| record.offset);
    records
}
