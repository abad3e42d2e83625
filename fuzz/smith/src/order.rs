//! Random pass orders, which show each pass code that the usual pipeline would have tidied first.

use arbitrary::Unstructured;

use crate::choices::Choices;

/// An order of passes drawn from `all`, or a disturbed copy of `pipeline`. It ignores
/// prerequisites, which the caller adds.
pub fn pass_order<T: Clone>(input: &mut Unstructured, pipeline: &[T], all: &[T]) -> Vec<T> {
    let mut choose = Choices::new(input);
    // Most passes find little to do until the first few have put values in registers.
    let (kept, added) = match choose.below(4) {
        0 => (pipeline.len(), choose.between(1, 6)),
        1 => (0, choose.between(4, 20)),
        _ => (choose.between(2, 10) as usize, choose.between(6, 20)),
    };
    let whole = kept >= pipeline.len();
    let left_out = if whole { choose.pick(&[10, 25, 50]) } else { choose.pick(&[5, 15, 35]) };
    let mut order: Vec<T> = pipeline.iter().take(kept).filter(|_| !choose.percent(left_out)).cloned().collect();
    for _ in 0..added {
        let at = if whole { choose.below(order.len() + 1) } else { order.len() };
        order.splice(at..at, choose.any(all));
    }
    order
}
