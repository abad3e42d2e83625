//! Whether one scalar of output refines another.

use wavecheck_ir::Scalar;

use super::Kind;
use crate::engine::{Cell, Tags};

/// Room for the rounding of the bounds themselves, and for an engine that reports none.
const SLACK: f64 = 2.0;
/// How many times less accurate than `before` a legal rewrite may make a result.
const GREATEST_LOSS: f64 = 64.0;
/// A bound above this share of the value's magnitude says too little.
const WIDEST_BOUND: f64 = 0.125;

/// Why a value cannot be compared, for each tag that can spoil it.
const REASONS: &[(Tags, &str)] = &[
    (Tags::RACED, "the shader has a data race"),
    (Tags::UNDEFINED.union(Tags::UNDEFINED_CHOICE), "an output depends on an undefined value"),
    (Tags::ORDER, "an output depends on the order of atomics or of groups"),
    (Tags::OVERFLOW, "an output depends on an integer overflow that need not wrap"),
    (Tags::LANES, "an output depends on lanes that need not run together"),
    (Tags::NOT_FINITE, "a NaN, an infinity or a denormal went through fast arithmetic"),
    (Tags::UNDECIDED, "rounding could change a branch, an index, a conversion or the bits of a float"),
];

pub(super) fn reasons(tags: Tags) -> impl Iterator<Item = &'static str> {
    REASONS.iter().filter(move |row| tags.intersects(row.0)).map(|row| row.1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Same,
    /// With the tags that say why.
    Unknown(Tags),
    Differs(Kind),
    /// The same bits, but a precise result no longer has to have them.
    Freed,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Leeway {
    /// `after` may be much less accurate.
    pub lower_precision: bool,
    /// `before` had no race, so one in `after` is new.
    pub was_race_free: bool,
}

/// The float type of which either cell is a result.
pub(super) fn float_type(tags: Tags) -> Option<Scalar> {
    [Scalar::F64, Scalar::F32, Scalar::F16].into_iter().find(|scalar| tags.contains(Tags::width(scalar.bytes())))
}

/// Whether [`judge`] gives `Same` when this cell is on both sides. Most pairs are like that.
#[inline]
pub(super) fn equals_itself(cell: Cell) -> bool {
    !cell.shadow.tags.is_tainted() && !cell.shadow.tags.contains(Tags::STRICT | Tags::FREE)
}

pub(super) fn judge(before: Cell, after: Cell, leeway: Leeway) -> Verdict {
    let (old, new) = (before.shadow.tags, after.shadow.tags);
    if old.is_tainted() {
        let is_new_race = leeway.was_race_free && new.contains(Tags::RACED) && old & Tags::TAINT == Tags::ORDER;
        return if is_new_race { Verdict::Differs(Kind::Undefined) } else { Verdict::Unknown(old) };
    }
    if new.contains(Tags::UNDEFINED) {
        return Verdict::Differs(Kind::Undefined);
    }
    let is_freed = old.contains(Tags::STRICT) && new.contains(Tags::FREE);
    // Under the other tags, our run of `after` is one that may really happen, so a difference in it is real.
    let is_excused = new.intersects(Tags::UNDECIDED | Tags::NOT_FINITE | Tags::OVERFLOW);
    match values(before, after, leeway) {
        Verdict::Differs(_) if is_excused && !is_freed => Verdict::Unknown(new),
        Verdict::Differs(_) if new.contains(Tags::UNDEFINED_CHOICE) => Verdict::Differs(Kind::Undefined),
        Verdict::Same | Verdict::Unknown(_) if is_freed => Verdict::Freed,
        Verdict::Same if new.is_tainted() => Verdict::Unknown(new),
        verdict => verdict,
    }
}

fn values(before: Cell, after: Cell, leeway: Leeway) -> Verdict {
    let (old, new) = (before.shadow, after.shadow);
    let is_strict = old.tags.contains(Tags::STRICT);
    let differs = Verdict::Differs(if is_strict { Kind::Precision } else { Kind::Value });
    let scalar = match float_type(old.tags | new.tags) {
        None if before.bits == after.bits => return Verdict::Same,
        None => return differs,
        Some(scalar) => scalar,
    };
    let (x, y) = (scalar.float_value(before.bits), scalar.float_value(after.bits));
    let ulp = scalar.float_value(scalar.float_bits(1.0) + 1) - 1.0;
    let (own, magnitude) = (f64::from(old.error), x.abs().max(old.magnitude.into()));
    let greatest_loss = GREATEST_LOSS * (own + ulp * magnitude);
    if before.bits == after.bits {
        // The model runs minimum precision at 32 bits, so a result that has dropped to it may agree here and nowhere else.
        let has_dropped = (new.tags - old.tags).contains(Tags::APPROXIMATE) && f64::from(new.error) > greatest_loss;
        return if has_dropped && !leeway.lower_precision { Verdict::Unknown(Tags::UNDECIDED) } else { Verdict::Same };
    }
    let is_open = |tag| old.tags.contains(tag) || !is_strict && new.tags.contains(tag);
    if x.is_nan() || y.is_nan() || x == y && old.error == 0.0 {
        let is_same = if x == y {
            is_open(Tags::EITHER_SIGN)
        } else {
            x.is_nan() && y.is_nan() && (is_strict || is_open(Tags::ANY_NAN))
        };
        return if is_same { Verdict::Same } else { differs };
    }

    let theirs = match f64::from(new.error) {
        _ if is_strict && own == 0.0 && !new.tags.contains(Tags::APPROXIMATE) => 0.0,
        error if leeway.lower_precision && !is_strict => error,
        error => error.min(greatest_loss),
    };
    match (x - y).abs() {
        gap if gap > SLACK * (own + theirs) || gap.is_nan() => differs,
        gap if gap > WIDEST_BOUND * magnitude && own + theirs > 16.0 * ulp => Verdict::Unknown(Tags::UNDECIDED),
        _ => Verdict::Same,
    }
}

/// A value for a reader. In a buffer its type is known only if it is the result of a float op.
pub(super) fn text(cell: Cell, scalar: Option<Scalar>, bytes: usize) -> String {
    let Cell { bits, shadow } = cell;
    let float = |scalar: Scalar| match scalar.float_value(bits) {
        value if value.is_finite() => scalar.display(bits).to_string(),
        value => value.to_string(),
    };
    let as_single = f32::from_bits(bits as u32).abs();
    let value = match scalar {
        Some(scalar) if scalar.is_float() && shadow.error > 0.0 => format!("{} ± {:.1e}", float(scalar), shadow.error),
        Some(scalar) if scalar.is_float() => float(scalar),
        Some(scalar) => scalar.display(bits).to_string(),
        None if bytes == 4 && (1e-6..1e9).contains(&as_single) => {
            format!("{bits}, or {} as a float", float(Scalar::F32))
        }
        None => Scalar::int(8 * bytes as u32).unwrap_or(Scalar::I64).display(bits).to_string(),
    };
    match shadow.tags {
        tags if tags.contains(Tags::RACED) => "undefined, by a data race".into(),
        tags if tags.contains(Tags::UNDEFINED) => "undefined".into(),
        tags if tags.contains(Tags::UNDEFINED_CHOICE) => format!("{value}, chosen by an undefined value"),
        _ => format!("{value} ({bits:#0width$x})", width = 2 + 2 * bytes),
    }
}
