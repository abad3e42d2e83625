//! Random pass orders, which show each pass code that the usual pipeline would have tidied first.

use arbitrary::Unstructured;

use crate::choices::Choices;

/// An order of passes drawn from `all`, or a disturbed copy of `pipeline`. It ignores
/// prerequisites, which the caller adds.
pub fn pass_order<T: Clone>(input: &mut Unstructured, pipeline: &[T], all: &[T]) -> Vec<T> {
    let mut choose = Choices::new(input);
    // Most passes find little to do until the first few have put values in registers.
    let (kept, added) = match choose.below(4) {
        0 => (pipeline.len(), choose.between(1, 5)),
        1 => (0, choose.between(3, 14)),
        _ => (choose.between(2, 10) as usize, choose.between(4, 14)),
    };
    let whole = kept >= pipeline.len();
    let left_out = if whole { choose.pick(&[10, 25, 50]) } else { choose.pick(&[5, 15, 35]) };
    // The very first passes remove shapes that the others would otherwise never meet.
    let first = pipeline.iter().take(kept).skip(choose.pick(&[0, 2]));
    let mut order: Vec<T> = first.filter(|_| !choose.percent(left_out)).cloned().collect();
    for _ in 0..added {
        let at = if whole { choose.below(order.len() + 1) } else { order.len() };
        // A pass often prepares the work of the one that is listed after it.
        let neighbours = all.iter().cycle().skip(choose.below(all.len())).take(choose.pick(&[1, 1, 2, 3]));
        order.splice(at..at, neighbours.cloned());
    }
    // The last passes find little to do until the others have run.
    let last = if whole { 0 } else { choose.pick(&[0, 1, 2, 4, 8]) };
    order.extend_from_slice(&pipeline[pipeline.len().saturating_sub(last)..]);
    order
}
