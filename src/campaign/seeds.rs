//! Which seeds a campaign runs, and which it has run.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::sys::{Error, Result, bail};

/// Reads `A..B`, `A..=B` or `A..`.
pub(crate) fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let number = |word: &str| word.replace('_', "").parse::<u64>().ok();
    let range = text.split_once("..").and_then(|(start, end)| {
        let end = match end.strip_prefix('=') {
            Some(last) => number(last)?.checked_add(1)?,
            None if end.is_empty() => u64::MAX,
            None => number(end)?,
        };
        Some(number(start)?..end)
    });
    range.filter(|range| !range.is_empty()).ok_or(Error::new("expected A..B with A below B, such as 0..20000, or A.."))
}

/// One of `count` machines' share of the seeds: those that leave `index` when divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = Error;

    /// Shard `n/n` is shard `0/n`, so that machines may be numbered from 0 or from 1.
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.parse::<u64>(), count.parse())) {
            Some((Ok(index), Ok(count))) if count > 0 && index <= count => Ok(Self { index: index % count, count }),
            _ => bail!("expected I/N with I at most N, such as 0/8"),
        }
    }
}

/// Ranges of seeds, in order and apart, in which a shard has run all of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Done(Vec<Range<u64>>);

impl Done {
    pub fn add(&mut self, range: Range<u64>) {
        self.0.push(range);
        self.0.sort_by_key(|range| range.start);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }

    /// The shard's seeds in `wanted` that are still to run, and how many they are.
    pub fn remaining(&self, wanted: Range<u64>, shard: Shard) -> (impl Iterator<Item = u64> + Send + use<>, u64) {
        let starts = std::iter::once(0).chain(self.0.iter().map(|done| done.end));
        let ends = self.0.iter().map(|done| done.start).chain([u64::MAX]);
        let own = |(start, end): (u64, u64)| {
            let start = start.max(wanted.start);
            let ahead =
                (u128::from(shard.index) + u128::from(shard.count - start % shard.count)) % u128::from(shard.count);
            start.saturating_add(ahead as u64)..end.min(wanted.end)
        };
        let gaps: Vec<Range<u64>> = starts.zip(ends).map(own).collect();
        let total = gaps.iter().map(|gap| gap.end.saturating_sub(gap.start).div_ceil(shard.count)).sum();
        (gaps.into_iter().flat_map(move |gap| gap.step_by(shard.count as usize)), total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_out_what_is_not_done() {
        let mut done = Done::default();
        [8..12, 3..5, 5..6].into_iter().for_each(|range| done.add(range));
        assert_eq!(done, Done(vec![3..6, 8..12]));
        for (shard, expected) in
            [("0/3", vec![6, 12]), ("1/3", vec![1, 7, 13]), ("2/3", vec![2, 14]), ("3/3", vec![6, 12])]
        {
            let (seeds, total) = done.remaining(1..15, shard.parse().unwrap());
            assert_eq!((seeds.collect::<Vec<_>>(), total), (expected.clone(), expected.len() as u64));
        }
    }

    #[test]
    fn seed_ranges_are_read() {
        assert_eq!(["5..1_000", "5..=9", "7.."].map(|text| parse_seeds(text).unwrap()), [5..1000, 5..10, 7..u64::MAX]);
        assert!(["5", "9..5", "a..b"].iter().all(|text| parse_seeds(text).is_err()));
    }
}
