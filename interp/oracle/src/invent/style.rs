//! The styles of invented input, and how each picks a number that meets a demand.

use fastrand::Rng;
use wavecheck_interp::signature::from_number;
use wavecheck_ir::Scalar;

use super::demand::{Demand, Range, Uses};
use super::needs::Needs;
use super::sizes::{Fit, Scale, Sizes};

/// A loop's limit stays within this, unless the shader compares it with something larger.
const LOOP_LIMIT: Range = Range::new(0.0, 6.0);
const LONGEST_LOOP: f64 = 300.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Numbers {
    /// Small, positive and exactly representable.
    Tame,
    /// As `Tame`, with zeros and negatives.
    Signed,
    /// Zeros and ones.
    Flags,
    /// The ends of the integer types, and floats far from one.
    Edges,
    /// Any integer, and floats with all their digits.
    Wide,
    /// As `Tame`, with floats below one that have all their digits, and so never tie.
    Fractions,
    /// As `Fractions`, with each slot on a scale of its own.
    Scaled,
}

/// How far a style goes outside the values on which the whole shader is known to be defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Daring {
    Never,
    /// For a value that the shader tests, and so may be guarding against.
    Guarded,
    /// Also zero divisors and divergence anywhere: an op on a path not taken must stay unrun.
    Reckless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Threads {
    /// Each input varies between threads in a pattern of its own.
    Varied,
    /// Every thread has the same inputs.
    Alike,
    /// One vertex or pixel, or one group, where more could race.
    Lone,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    numbers: Numbers,
    daring: Daring,
    pub(super) threads: Threads,
    pub(super) sizes: Sizes,
    /// Writable resources start as zeros, as counters and flags do.
    pub(super) clears_outputs: bool,
    seed: u64,
}

/// The most telling come first, for callers that try only a few seeds.
const STYLES: [(Numbers, Daring, Threads, Fit); 9] = [
    (Numbers::Tame, Daring::Never, Threads::Varied, Fit::Matched),
    (Numbers::Fractions, Daring::Never, Threads::Varied, Fit::Matched),
    (Numbers::Signed, Daring::Guarded, Threads::Varied, Fit::Cramped),
    (Numbers::Tame, Daring::Never, Threads::Alike, Fit::Ample),
    (Numbers::Wide, Daring::Never, Threads::Varied, Fit::Matched),
    (Numbers::Edges, Daring::Guarded, Threads::Varied, Fit::Ample),
    (Numbers::Flags, Daring::Reckless, Threads::Varied, Fit::Ample),
    (Numbers::Signed, Daring::Never, Threads::Lone, Fit::Matched),
    (Numbers::Flags, Daring::Never, Threads::Varied, Fit::Cramped),
];

/// Any run of this many consecutive seeds tries every style of input once.
pub(crate) const STYLE_COUNT: u64 = STYLES.len() as u64;

/// One scalar of an input.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub scalar: Scalar,
    pub demand: Demand,
}

impl Slot {
    /// Whether the shader reads floats from it.
    pub fn is_real(&self) -> bool {
        self.scalar.is_float() || self.demand.uses.intersects(Uses::AS_FLOAT | Uses::AS_HALVES)
    }
}

/// The values of one slot, in successive threads or elements.
pub(super) struct Series<'a> {
    slot: &'a Slot,
    style: Style,
    seed: u64,
    pattern: Pattern,
}

/// Which threads share a value.
#[derive(Clone, Copy)]
enum Pattern {
    /// Runs of this many neighbours.
    Runs(u32),
    /// Threads this far apart.
    Repeats(u32),
    /// All but this one of every eight.
    Outlier(u32),
    /// None: each gets its own index, with these bits flipped.
    Distinct(u32),
}

impl Style {
    pub(super) fn new(seed: u64, needs: &Needs, scale: Scale, rng: &mut Rng) -> Self {
        let (numbers, daring, threads, fit) = STYLES[(seed % STYLE_COUNT) as usize];
        let sizes = Sizes::new(needs, fit, if threads == Threads::Lone { Scale::Small } else { scale }, rng);
        Self { numbers, daring, threads, sizes, clears_outputs: threads == Threads::Alike, seed }
    }

    /// The same sizes, with other everyday numbers.
    pub(super) fn varied(self, rng: &mut Rng) -> Self {
        use Numbers::*;
        let numbers = [Tame, Signed, Signed, Fractions, Fractions, Scaled, Scaled, Wide][rng.u32(..8) as usize];
        Self { numbers, daring: Daring::Never, threads: Threads::Varied, clears_outputs: false, ..self }
    }

    /// Whether it keeps to what the shader's demands allow, as an application would.
    pub fn is_sensible(self) -> bool {
        self.daring == Daring::Never && self.numbers != Numbers::Wide
    }

    /// The bits of a constant that is an extent or the reciprocal of one.
    pub(super) fn size_for(self, Slot { scalar, demand }: &Slot) -> Option<u64> {
        let axis = |uses: [Uses; 2]| uses.iter().position(|&axis| demand.uses.contains(axis));
        let extent = |axis: usize| f64::from(self.sizes.resolution[axis]);
        let reciprocal = || axis(Uses::RECIPROCAL).filter(|_| scalar.is_float()).map(|axis| extent(axis).recip());
        let size = axis(Uses::EXTENT).map(extent).or_else(reciprocal)?;
        let is_wanted = !matches!(self.numbers, Numbers::Edges | Numbers::Flags) && *scalar != Scalar::Bool;
        (is_wanted && !demand.uses.contains(Uses::AS_FLOAT)).then(|| from_number(*scalar, size))
    }

    /// Whether samplers may keep to their defaults' smooth behaviour.
    pub(super) fn is_tame(self) -> bool {
        matches!(self.numbers, Numbers::Tame | Numbers::Fractions)
    }

    pub(super) fn series<'a>(self, slot: &'a Slot, rng: &mut Rng) -> Series<'a> {
        let uses = slot.demand.uses;
        let careful = self.daring < Daring::Reckless;
        let pattern = match rng.u32(..12) {
            _ if uses.contains(Uses::UNIFORM) => Pattern::Runs(u32::MAX),
            _ if uses.contains(Uses::QUAD_UNIFORM) && careful => Pattern::Runs(4),
            _ if uses.contains(Uses::PLACES_WRITE) && !uses.contains(Uses::BOUNDS_LOOP) && careful => {
                Pattern::Distinct(rng.u32(..4))
            }
            _ if self.threads == Threads::Alike => Pattern::Runs(u32::MAX),
            _ if self.is_tame() || !uses.contains(Uses::DECIDES) => Pattern::Runs(1),
            0 => Pattern::Runs(u32::MAX),
            1 => Pattern::Runs(4),
            2 => Pattern::Repeats(rng.u32(2..4)),
            3 => Pattern::Outlier(rng.u32(..8)),
            _ => Pattern::Runs(1),
        };
        // Loops that wait for two inputs to be equal end in this style.
        let agree = self.threads == Threads::Alike && uses.contains(Uses::BOUNDS_LOOP);
        Series { slot, style: self, seed: if agree { self.seed } else { rng.u64(..) }, pattern }
    }
}

impl Series<'_> {
    /// The bits for one thread or element.
    pub fn bits(&self, index: u32) -> u64 {
        let key = match self.pattern {
            Pattern::Runs(length) => index / length,
            Pattern::Repeats(period) => index % period,
            Pattern::Outlier(odd) => (index % 8 == odd).into(),
            Pattern::Distinct(_) => index,
        };
        let rng = &mut Rng::with_seed(self.seed ^ u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let Slot { scalar, demand } = self.slot;
        let only_bits = demand.range.high.is_infinite() && demand.notable.len() < 2;
        let mut float = |scalar: Scalar| scalar.float_bits(self.float(scalar, rng, None));
        let bits = match *scalar {
            Scalar::Bool => rng.bool().into(),
            _ if demand.uses.contains(Uses::COUNTS) && self.style.sizes.fit == Fit::Matched => 0,
            _ if scalar.is_float() => scalar.float_bits(self.float(*scalar, rng, self.own_index(index))),
            Scalar::I32 if only_bits && demand.uses.contains(Uses::AS_DOUBLE_HIGH) => float(Scalar::F64) >> 32,
            Scalar::I32 if demand.uses.contains(Uses::AS_HALVES) => float(Scalar::F16) << 16 | float(Scalar::F16),
            Scalar::I16 if only_bits && demand.uses.contains(Uses::AS_FLOAT) => float(Scalar::F16),
            Scalar::I32 if only_bits && demand.uses.contains(Uses::AS_FLOAT) => float(Scalar::F32),
            Scalar::I64 if only_bits && demand.uses.contains(Uses::AS_FLOAT) => float(Scalar::F64),
            _ => self.integer(rng, self.own_index(index)) as u64,
        };
        bits & scalar.mask()
    }

    fn own_index(&self, index: u32) -> Option<f64> {
        let Pattern::Distinct(flipped) = self.pattern else { return None };
        Some(f64::from(index ^ flipped) * self.step() as f64).filter(|&own| self.range().contains(own))
    }

    /// Byte offsets keep a `float4` apart.
    fn step(&self) -> i64 {
        if self.slot.demand.uses.contains(Uses::BYTE_OFFSET) { 16 } else { 1 }
    }

    fn range(&self) -> Range {
        let Demand { uses, range, .. } = self.slot.demand;
        match range.meet(LOOP_LIMIT) {
            // Demands that leave a float one value, or a count none but negative ones, have contradicted each other.
            _ if self.slot.scalar.is_float() && range.low == range.high => Range::ALL,
            _ if !uses.contains(Uses::BOUNDS_LOOP) => range,
            None if range.high < 0.0 => LOOP_LIMIT,
            both => both.unwrap_or(range),
        }
    }

    fn allows(&self, value: f64) -> bool {
        let Demand { uses, .. } = self.slot.demand;
        let divides = uses.contains(Uses::DIVIDES) && self.style.daring < Daring::Reckless;
        self.range().contains(value) && !(divides && value == 0.0)
    }

    /// Half the time, a value at which the shader takes another path.
    fn notable(&self, rng: &mut Rng) -> Option<f64> {
        let Demand { uses, range, notable } = &self.slot.demand;
        let value = *notable.get(rng.u32(..2 * notable.len().max(1) as u32) as usize)?;
        let guarded = self.style.daring > Daring::Never && uses.contains(Uses::DECIDES) && rng.bool();
        let defined = range.contains(value) && !(uses.contains(Uses::DIVIDES) && value == 0.0);
        let ends = !uses.contains(Uses::BOUNDS_LOOP) || (0.0..LONGEST_LOOP).contains(&value);
        (ends && (defined || guarded)).then_some(value)
    }

    fn integer(&self, rng: &mut Rng, own_index: Option<f64>) -> i64 {
        let step = self.step();
        if let Some(value) = own_index.or_else(|| self.notable(rng)) {
            return value as i64 / step.min(4) * step.min(4);
        }
        let (scalar, uses) = (self.slot.scalar, self.slot.demand.uses);
        let has_fields = uses.contains(Uses::FIELDS) && !uses.contains(Uses::FIELD_BOUNDS_LOOP);
        let power = 1i64 << rng.u32(..scalar.bits());
        let least = i64::MIN >> (64 - scalar.bits());
        let value = match self.style.numbers {
            Numbers::Fractions | Numbers::Scaled if has_fields && self.range() == Range::ALL => rng.i64(..),
            Numbers::Tame | Numbers::Fractions | Numbers::Scaled => rng.i64(1..=9),
            Numbers::Flags => rng.i64(0..=1),
            Numbers::Signed => rng.i64(-6..=9),
            Numbers::Edges => {
                let edges = [0, 1, -1, least, !least, least + 1, power, power.wrapping_sub(1), power.wrapping_neg()];
                edges.get(rng.u32(..12) as usize).copied().unwrap_or_else(|| rng.i64(-2..=33))
            }
            Numbers::Wide => rng.i64(..),
        };
        let value = scalar.signed(value.wrapping_mul(step) as u64);
        if self.allows(value as f64) {
            return value;
        }
        let Range { low, high } = self.nearby(16.0 * step as f64);
        let (low, high) = ((low / step as f64).ceil() as i64, (high / step as f64).floor() as i64);
        let value = rng.i64(low..=high.max(low)).saturating_mul(step);
        let value = if value == 0 && !self.allows(0.0) { step } else { value };
        // The range is most often that of the lowest field alone.
        let is_filled = has_fields && self.style.numbers == Numbers::Wide && self.seed.is_multiple_of(2);
        if is_filled { value | rng.i64(..) << (scalar.bits() / 4 * rng.u32(2..4)) } else { value }
    }

    fn float(&self, scalar: Scalar, rng: &mut Rng, own_index: Option<f64>) -> f64 {
        if let Some(value) = own_index.map(|index| index + 0.5).or_else(|| self.notable(rng)) {
            return value;
        }
        // Odd 32nds are exact, and lie clear of where a floor or a texel's edge would be undecided.
        let span = if rng.u32(..4) == 0 { 64 } else { 16 };
        let tame = f64::from(2 * rng.u32(..span) + 1) / 32.0;
        let sign = if rng.u32(..3) == 0 { -1.0 } else { 1.0 };
        let far = if scalar == Scalar::F16 { 5 } else { 14 };
        let value = match (self.style.numbers, rng.u32(..32)) {
            (Numbers::Tame, _) => tame,
            (Numbers::Fractions, _) => 0.02 + 0.96 * rng.f64(),
            (Numbers::Scaled, _) => {
                (0.1 + rng.f64())
                    * [1.0 / 256.0, 1.0 / 16.0, 1.0 / 16.0, 1.0, 1.0, -1.0, 8.0, 64.0][(self.seed % 8) as usize]
            }
            (Numbers::Flags, _) => rng.u32(..2).into(),
            (Numbers::Signed, 0) => 0.0,
            (Numbers::Edges, 0) => [f64::INFINITY, f64::NAN, 0.0, 1e-40][rng.u32(..4) as usize] * sign,
            (Numbers::Edges, 1..8) => [0.0, 0.5, 1.0, 1.5, 2.0, 2.5][rng.u32(..6) as usize] * sign,
            (Numbers::Edges, 8..16) => sign * tame * f64::from(rng.i32(-far..=far)).exp2(),
            (Numbers::Signed | Numbers::Edges, _) => sign * tame,
            (Numbers::Wide, _) => sign * (0.125 + 4.0 * rng.f64()),
        };
        match value {
            _ if self.allows(value) || (value.is_nan() && self.range() == Range::ALL) => value,
            _ if self.allows(tame) => tame,
            _ => {
                let Range { low, high } = self.nearby(4.0);
                low + (high - low) * f64::from(2 * rng.u32(..16) + 1) / 32.0
            }
        }
    }

    /// The allowed values nearest to zero, over no more than `width`.
    fn nearby(&self, width: f64) -> Range {
        let range = self.range();
        let start = 0f64.max(range.low).min(range.high);
        if start < range.high {
            Range::new(start, range.high.min(start + width))
        } else {
            Range::new(range.low.max(start - width), start)
        }
    }
}
