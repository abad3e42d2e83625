//! Whether one scalar of output refines another.

use wavecheck_ir::Scalar;

use super::Kind;
use wavecheck_interp::engine::{Cell, Shadow, Tags};

/// Room for the rounding of the bounds themselves, and for an engine that reports none.
const SLACK: f64 = 2.0;
/// How many times less accurate than `before` a legal rewrite may make a result.
const GREATEST_LOSS: f64 = 64.0;
/// A bound above this share of the value's magnitude says too little.
const WIDEST_BOUND: f64 = 0.125;
/// Floats that differ by less than this share are not worth a second opinion.
const FAR: f64 = 1.0 / 4096.0;
/// The search looks for inputs on which bounds are below this share of the value.
const BLURRED_BOUND: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Same,
    /// `before` leaves it undefined, so `after` may give anything.
    Void,
    /// As `Void`, for a reason that other inputs may avoid. The tags say which.
    Spoiled(Tags),
    /// The bits differ, and the oracle cannot say whether they may. The tags say why.
    Unresolved(Tags),
    Differs(Kind),
    /// No bound says so, but it differs in any rounding.
    DiffersInAnyRounding,
    /// The same bits, but a precise result no longer has to have them.
    Freed,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Leeway {
    /// `after` may be much less accurate.
    pub lower_precision: bool,
    /// `before` had no race, so one in `after` is new.
    pub was_race_free: bool,
    /// In `before`, fast arithmetic decides some precise value, by way of a conversion or a branch.
    pub has_fast_deciders: bool,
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

fn is_finite(cell: Cell) -> bool {
    float_type(cell.shadow.tags).is_none_or(|scalar| scalar.float_value(cell.bits).is_finite())
}

/// Whether a wrong value could pass for this one, or only be left unresolved.
pub(super) fn is_blurred(cell: Cell) -> bool {
    let Shadow { tags, error, .. } = cell.shadow;
    let size = || float_type(tags).map_or(0.0, |scalar| scalar.float_value(cell.bits).abs());
    tags.is_tainted() || error > 0.0 && f64::from(error) > BLURRED_BOUND * size().max(1.0 / 64.0)
}

/// Whether other roundings could show that two cells really differ, where their bounds have not.
pub(super) fn is_open([before, after]: [Cell; 2], verdict: Verdict) -> bool {
    let tags = before.shadow.tags | after.shadow.tags;
    let is_far = |scalar: Scalar| {
        let (x, y) = (scalar.float_value(before.bits), scalar.float_value(after.bits));
        (x - y).abs() > FAR * x.abs().max(y.abs())
    };
    let is_only_rounding = (tags & (Tags::TAINT - Tags::UNDECIDED)).is_empty();
    matches!(verdict, Verdict::Same | Verdict::Unresolved(_))
        && before.bits != after.bits
        && is_only_rounding
        && float_type(tags).is_none_or(is_far)
}

pub(super) fn judge(before: Cell, after: Cell, leeway: Leeway) -> Verdict {
    let (old, new) = (before.shadow.tags, after.shadow.tags);
    if old.is_tainted() {
        return judge_unsure(before, after, leeway);
    }
    if new.intersects(Tags::UNDEFINED | Tags::POISON) {
        return Verdict::Differs(Kind::Undefined);
    }
    // Fast arithmetic that decides a value leaves a trace on it only where it leaves a doubt.
    let was_as_free = leeway.has_fast_deciders && new.contains(Tags::UNDECIDED);
    let is_freed = old.contains(Tags::STRICT) && new.contains(Tags::FREE) && !was_as_free;
    let has_left_domain =
        new & Tags::TAINT == Tags::NOT_FINITE | Tags::INVALID && !is_finite(after) && is_finite(before);
    // Under the other tags, our run of `after` is one that may really happen, so a difference in it is real.
    let is_excused = new.intersects(Tags::UNDECIDED | Tags::NOT_FINITE | Tags::OVERFLOW) && !has_left_domain;
    match values(before, after, leeway) {
        Verdict::Differs(_) if is_excused && !is_freed => Verdict::Unresolved(new),
        Verdict::Differs(_) if new.contains(Tags::UNDEFINED_CHOICE) => Verdict::Differs(Kind::Undefined),
        Verdict::Same | Verdict::Unresolved(_) if is_freed => Verdict::Freed,
        Verdict::Same if new.contains(Tags::UNDEFINED_CHOICE) => Verdict::Unresolved(new),
        verdict => verdict,
    }
}

/// Where `before` may give other results than it did here, giving this one is a witness, and giving another proves nothing.
fn judge_unsure(before: Cell, after: Cell, leeway: Leeway) -> Verdict {
    let (old, new, undefined) = (before.shadow.tags, after.shadow.tags, Tags::UNDEFINED | Tags::UNDEFINED_CHOICE);
    let is_witness = || !new.intersects(undefined) && values(before, after, leeway) == Verdict::Same;
    match () {
        () if leeway.was_race_free && new.contains(Tags::RACED) && old & Tags::TAINT == Tags::ORDER => {
            Verdict::Differs(Kind::Undefined)
        }
        () if old.contains(Tags::PARTLY) && before.defined_bits() != 0 => {
            let [wanted, given] = [before, after].map(Cell::defined_bits);
            match (before.bits ^ after.bits) as u32 & wanted & given {
                0 if wanted & !given == 0 => Verdict::Same,
                0 => Verdict::Void,
                _ => Verdict::Differs(Kind::Value),
            }
        }
        () if old.intersects(undefined) && !old.contains(Tags::STRAYED) => Verdict::Void,
        () if old.intersects(undefined) || !is_finite(before) => Verdict::Spoiled(old),
        () if is_witness() => Verdict::Same,
        // The target promises nothing past these.
        () if old.intersects(Tags::NOT_FINITE | Tags::OVERFLOW) => Verdict::Spoiled(old),
        () => Verdict::Unresolved(old | new),
    }
}

fn values(before: Cell, after: Cell, leeway: Leeway) -> Verdict {
    let (old, new) = (before.shadow, after.shadow);
    let is_strict = old.tags.contains(Tags::STRICT);
    let differs = Verdict::Differs(if is_strict { Kind::Precision } else { Kind::Value });
    let scalar = match float_type(old.tags | new.tags) {
        None if before.bits == after.bits => return Verdict::Same,
        None if (old.tags | new.tags).contains(Tags::STEPS) => {
            let (gap, modulus) = (before.bits.abs_diff(after.bits) as f64, f64::from(old.magnitude.max(new.magnitude)));
            let gap = if modulus > 0.0 { gap.min(modulus - gap) } else { gap };
            return if gap <= (SLACK * f64::from(old.error + new.error)).ceil() { Verdict::Same } else { differs };
        }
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
        return if has_dropped && !leeway.lower_precision {
            Verdict::Unresolved(Tags::UNDECIDED)
        } else {
            Verdict::Same
        };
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
        gap if gap > WIDEST_BOUND * magnitude && own + theirs > 16.0 * ulp => Verdict::Unresolved(Tags::UNDECIDED),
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
        tags if tags.contains(Tags::PARTLY) => format!(
            "{:#x} in the bits {:#x}, and undefined in the rest",
            bits as u32 & cell.defined_bits(),
            cell.defined_bits()
        ),
        tags if tags.contains(Tags::POISON | Tags::ORDER) => {
            "undefined, since no fence for the device follows its store".into()
        }
        tags if tags.contains(Tags::POISON) => "poison".into(),
        tags if tags.contains(Tags::UNDEFINED) => "undefined".into(),
        tags if tags.contains(Tags::UNDEFINED_CHOICE) => format!("{value}, chosen by an undefined value"),
        _ => format!("{value} ({bits:#0width$x})", width = 2 + 2 * bytes),
    }
}
