//! libFuzzer's input for a generated program: a seed of eight bytes, then edits of three bytes each to the seed's bytes.
//!
//! So even its first, tiny inputs give whole programs. Each statement decides from a record of its own, so an edit
//! changes, drops, repeats or moves a statement, and leaves the others as they were.

use arbitrary::Unstructured;
use wavecheck_smith::{RECORD_BYTES, seed_bytes};

const SEED_BYTES: usize = 8;
const EDIT_BYTES: usize = 3;
/// Edits land in this many leading records, which is about what a program reads.
const RECORDS: usize = 40;
/// The first records choose the features and the declarations, on which all statements depend.
const FIRST_STATEMENT: usize = 10;
const MOST_EDITS: usize = 32;
/// How many mutations in 256 start afresh. The first finding of a bug owes most to a program that is unlike the others.
const FRESH_IN_256: u8 = 128;

/// Each is given the records, one of them and a byte, and may also change the seed of the inputs and the passes.
type Edit = fn(&mut Vec<[u8; RECORD_BYTES]>, usize, u8, &mut u64);

const EDITS: [Edit; 6] = [
    // The first decisions of a statement are the largest.
    |records, at, byte, _| records[at][usize::from(byte % 8)] ^= byte | 0x20,
    |records, at, byte, _| records[at][usize::from(byte) % RECORD_BYTES] ^= byte.rotate_left(3) | 0x20,
    |records, at, byte, _| records[at] = records[RECORDS + usize::from(byte) % RECORDS],
    |records, at, _, _| records[at..].rotate_left(1),
    |records, at, byte, _| {
        records.insert(at, records[FIRST_STATEMENT + usize::from(byte) % (RECORDS - FIRST_STATEMENT)])
    },
    |_, at, byte, seed| *seed ^= (at as u64) << 9 | u64::from(byte) << 1,
];

/// The seed of the inputs and the passes, and the generator's bytes.
pub(crate) fn expand(input: &mut Unstructured) -> arbitrary::Result<(u64, Vec<u8>)> {
    let mut seed = input.arbitrary()?;
    let mut records = seed_bytes(seed).as_chunks().0.to_vec();
    while !input.is_empty() {
        let [kind, at, byte]: [u8; EDIT_BYTES] = input.arbitrary()?;
        EDITS[usize::from(kind) % EDITS.len()](&mut records, usize::from(at) % RECORDS, byte, &mut seed);
    }
    Ok((seed, records.into_flattened()))
}

/// Changes the input in the first `size` bytes of `data`, and gives its new size.
pub fn mutate(data: &mut [u8], size: usize, dice: u32) -> usize {
    let dice = seed_bytes(dice.into());
    let mut input = data[..size.min(data.len())].to_vec();
    if dice[0] < FRESH_IN_256 || input.len() < SEED_BYTES {
        input = dice[1..=SEED_BYTES].to_vec();
    } else {
        input.truncate(SEED_BYTES + ((input.len() - SEED_BYTES) / EDIT_BYTES).min(MOST_EDITS) * EDIT_BYTES);
        for edit in dice[2..].chunks(EDIT_BYTES).take(1 + usize::from(dice[1] % 4)) {
            let statement =
                FIRST_STATEMENT + usize::from(edit[1]) % (RECORDS - FIRST_STATEMENT) / (1 + usize::from(edit[1] >> 7));
            input.extend([edit[0], statement as u8, edit[2]]);
        }
    }
    let size = input.len().min(data.len());
    data[..size].copy_from_slice(&input[..size]);
    size
}
