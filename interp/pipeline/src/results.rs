//! The `Results` of a pipeline: which buffers must match after a run, and how closely.

use std::fmt;

use strum::{EnumString, IntoStaticStr, VariantNames};

use super::format::Digits;
use super::{Buffer, DataFormat, Pipeline};

/// How many differing numbers a [`Mismatch`] lists.
const SHOWN_DIFFERENCES: usize = 16;

#[derive(Clone, Debug)]
pub struct Expectation {
    pub name: String,
    pub actual: String,
    pub expected: String,
    pub rule: Rule,
    pub denormals: DenormMode,
    pub line: u32,
}

/// Under both float rules all NaNs are equal, and so are the two zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The same bytes.
    Exact,
    /// At most `ulps` floats apart; but when either is within `zero_tolerance` of zero, that far.
    Ulp { ulps: u32, zero_tolerance: f64 },
    /// Less than this far apart.
    Epsilon(f64),
}

/// `Any` lets a zero stand for an expected 32- or 64-bit denormal of the same sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum DenormMode {
    Any,
    #[strum(serialize = "FTZ")]
    FlushToZero,
    Preserve,
}

/// A result that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub result: String,
    pub line: u32,
    /// One line for each of the first differences.
    pub details: Vec<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Test failed: {} (line {})", self.result, self.line)?;
        self.details.iter().try_for_each(|detail| write!(f, "\n  {detail}"))
    }
}

impl Pipeline {
    /// The results that the buffers, as they now are, do not meet.
    pub fn check_results(&self) -> Vec<Mismatch> {
        let check = |result: &Expectation| {
            let details = match (self.buffer(&result.actual), self.buffer(&result.expected)) {
                (Some(actual), Some(expected)) => result.differences(actual, expected),
                _ => vec![format!("`{}` or `{}` is not a buffer", result.actual, result.expected)],
            };
            (!details.is_empty()).then(|| Mismatch { result: result.name.clone(), line: result.line, details })
        };
        self.results.iter().filter_map(check).collect()
    }
}

impl Expectation {
    fn differences(&self, actual: &Buffer, expected: &Buffer) -> Vec<String> {
        let [got, wanted] = [actual, expected].map(|buffer| (buffer.data.len(), buffer.byte_len()));
        if got != wanted {
            let size = |(blocks, bytes)| format!("{blocks} x {bytes} bytes");
            return vec![format!("{} has {}, and {} has {}", actual.name, size(got), expected.name, size(wanted))];
        }
        let whole = actual.byte_len().is_multiple_of(expected.format.byte_len());
        let format = if whole || self.rule != Rule::Exact { expected.format } else { DataFormat::Hex8 };
        let blocks = actual.data.iter().zip(&expected.data).enumerate();
        let mut wrong = blocks.flat_map(|(block, (got, wanted))| {
            let pairs = format.numbers(got).zip(format.numbers(wanted)).enumerate();
            pairs.filter(|&(_, (got, wanted))| !self.accepts(format, got, wanted)).map(move |p| (block, p))
        });
        let describe = |(block, (index, (got, wanted)))| {
            let block = if actual.data.len() > 1 { format!("[{block}]") } else { String::new() };
            let [got, wanted] = [got, wanted].map(|bits| format.spell(bits, Digits::Exact));
            format!("{}{block}[{index}] is {got}, expected {wanted}", actual.name)
        };
        let mut details: Vec<_> = wrong.by_ref().take(SHOWN_DIFFERENCES).map(describe).collect();
        details.extend(Some(wrong.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
        details
    }

    fn accepts(&self, format: DataFormat, got_bits: u64, wanted_bits: u64) -> bool {
        let (Some(got), Some(wanted), false) =
            (format.float(got_bits), format.float(wanted_bits), self.rule == Rule::Exact)
        else {
            return got_bits == wanted_bits;
        };
        if got.is_nan() || wanted.is_nan() {
            return got.is_nan() && wanted.is_nan();
        }
        let width = 8 * format.byte_len();
        let denormal = match width {
            32 => (wanted as f32).is_subnormal(),
            _ => wanted.is_subnormal(),
        };
        let flushed = denormal && got == 0.0 && got.is_sign_negative() == wanted.is_sign_negative();
        // Distances and tolerances are rounded to the width that the suite computes them in.
        let narrow = |value: f64| if width == 64 { value } else { f64::from(value as f32) };
        let distance = narrow((got - wanted).abs());
        match self.rule {
            _ if got == wanted || (flushed && self.denormals == DenormMode::Any) => true,
            Rule::Epsilon(epsilon) => distance < narrow(epsilon),
            Rule::Ulp { zero_tolerance, .. }
                if zero_tolerance > 0.0 && got.abs().min(wanted.abs()) <= narrow(zero_tolerance) =>
            {
                distance <= narrow(zero_tolerance)
            }
            Rule::Ulp { ulps, .. } => {
                let sign = 1 << (width - 1);
                let rank = |bits: u64| {
                    if bits & sign == 0 { bits as i64 } else { !((bits ^ sign) as i64) }
                };
                // Only for halves does the suite count the steps across zero.
                (width == 16 || (got_bits ^ wanted_bits) & sign == 0)
                    && rank(got_bits).abs_diff(rank(wanted_bits)) <= ulps.into()
            }
            Rule::Exact => false,
        }
    }
}
