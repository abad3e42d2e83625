//! What a shader asks of a number, and what that asks in turn of the operands that compute it.

use smallvec::SmallVec;
use wavecheck_ir::Op;

/// Enough for the cases of a large `switch`, while a value that meets every constant stays cheap.
const MAX_NOTABLE: usize = 24;
const SHORT_LOOP: f64 = 16.0;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Uses: u32 {
        /// Something computes with it. DXIL loads whole rows and picks out the parts it wants.
        const READ = 1 << 0;
        const DIVIDES = 1 << 1;
        /// It decides a branch or a select.
        const DECIDES = 1 << 2;
        /// It decides how long a loop runs.
        const BOUNDS_LOOP = 1 << 3;
        /// It must be the same in all threads, as around a barrier.
        const UNIFORM = 1 << 4;
        /// It must be the same within a quad, as around a derivative.
        const QUAD_UNIFORM = 1 << 5;
        /// It chooses where to write, so threads that share it race.
        const PLACES_WRITE = 1 << 6;
        /// It is an offset in bytes.
        const BYTE_OFFSET = 1 << 7;
        /// Its bits are read as a float of its own width; as two halves; as the top of a double.
        const AS_FLOAT = 1 << 8;
        const AS_HALVES = 1 << 9;
        const AS_DOUBLE_HIGH = 1 << 10;
        /// It is the width or height of what the threads work on; one over that; a texel's place along it.
        const WIDTH = 1 << 11;
        const HEIGHT = 1 << 12;
        const PER_WIDTH = 1 << 13;
        const PER_HEIGHT = 1 << 14;
        const TEXEL_X = 1 << 15;
        const TEXEL_Y = 1 << 16;
        /// It is part of a vector in a dot product.
        const DIRECTION = 1 << 17;
        /// Atomics add to it, to hand out places.
        const COUNTS = 1 << 18;
        /// Some of its bits are picked out, so that the others may hold something else.
        const FIELDS = 1 << 19;
        /// One of those fields decides how long a loop runs.
        const FIELD_BOUNDS_LOOP = 1 << 20;
    }
}

impl Uses {
    /// For each axis.
    pub const EXTENT: [Self; 2] = [Self::WIDTH, Self::HEIGHT];
    pub const RECIPROCAL: [Self; 2] = [Self::PER_WIDTH, Self::PER_HEIGHT];
    pub const TEXEL: [Self; 2] = [Self::TEXEL_X, Self::TEXEL_Y];
    /// What says how some bytes are read, and rules out none of their values.
    pub const TYPES: Self = Self::REINTERPRETED.union(Self::READ).union(Self::DECIDES).union(Self::FIELDS);
    const SIZES: Self = Self::WIDTH.union(Self::HEIGHT).union(Self::PER_WIDTH).union(Self::PER_HEIGHT);
    const REINTERPRETED: Self = Self::AS_FLOAT.union(Self::AS_HALVES).union(Self::AS_DOUBLE_HIGH);
    /// What depends only on which inputs reach a value, not on how.
    const DEPENDENCE: Self = Self::READ
        .union(Self::DECIDES)
        .union(Self::BOUNDS_LOOP)
        .union(Self::FIELD_BOUNDS_LOOP)
        .union(Self::UNIFORM)
        .union(Self::QUAD_UNIFORM)
        .union(Self::PLACES_WRITE);

    /// For each axis on which it has `from`, `to`.
    fn mapped(self, from: [Self; 2], to: [Self; 2]) -> Self {
        from.into_iter().zip(to).filter(|axis| self.contains(axis.0)).map(|axis| axis.1).collect()
    }
}

/// A closed range of numbers. Integers count as signed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const NOT_NEGATIVE: Self = Self::new(0.0, f64::INFINITY);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// The indices of `count` elements.
    pub fn below(count: u32) -> Self {
        Self::new(0.0, count.saturating_sub(1).into())
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The part in both, if there is one.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high))).filter(|both| both.low <= both.high)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn map(self, monotonic: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (monotonic(self.low), monotonic(self.high));
        Self::new(a.min(b), a.max(b))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Demand {
    pub uses: Uses,
    /// Outside it, the shader is undefined or reads out of bounds.
    pub range: Range,
    /// Values at which the shader takes another path.
    pub notable: SmallVec<[f64; 2]>,
}

impl Default for Demand {
    fn default() -> Self {
        Uses::empty().into()
    }
}

impl From<Uses> for Demand {
    fn from(uses: Uses) -> Self {
        Self { uses, range: Range::ALL, notable: SmallVec::new() }
    }
}

impl From<Range> for Demand {
    fn from(range: Range) -> Self {
        Self { range, ..Self::default() }
    }
}

impl Demand {
    pub fn notable(values: impl IntoIterator<Item = f64>) -> Self {
        Self { notable: values.into_iter().filter(|value| value.is_finite()).collect(), ..Self::default() }
    }

    pub fn with(mut self, uses: Uses) -> Self {
        self.uses |= uses;
        self
    }

    /// Takes on `other`'s range, unless it contradicts this one, and its notable values.
    /// Says whether anything changed.
    pub fn add_numbers(&mut self, other: &Self) -> bool {
        let before = (self.range, self.notable.len());
        self.range = self.range.meet(other.range).unwrap_or(self.range);
        for &value in &other.notable {
            if self.notable.len() < MAX_NOTABLE && !self.notable.contains(&value) {
                self.notable.push(value);
            }
        }
        before != (self.range, self.notable.len())
    }

    pub fn add(&mut self, other: &Self) {
        self.uses |= other.uses;
        self.add_numbers(other);
    }

    /// What this demand on the result of `op` asks of operand number `position`. `other` is the
    /// other of two operands, if it is a constant.
    pub fn through(&self, op: Op, position: usize, other: Option<f64>) -> Self {
        use Op::*;
        let dependence = Self::from(self.uses & Uses::DEPENDENCE);
        let same_size = self.uses - Uses::REINTERPRETED;
        let numeric = same_size - Uses::SIZES - Uses::DIRECTION;
        let undo = |uses: Uses, inverse: &dyn Fn(f64) -> f64| Self {
            uses,
            range: self.range.map(inverse),
            notable: self.notable.iter().map(|&value| inverse(value)).collect(),
        };
        let constant = other.filter(|value| value.is_finite());
        let sign = if self.range.low >= 0.0 { Range::NOT_NEGATIVE } else { Range::ALL };
        match (op, constant) {
            (Trunc | ZExt | SExt, _) => self.clone(),
            (FToS | FToU | SToF | UToF | FConvert | Floor | Ceil | FTrunc | Round, _) => undo(same_size, &|x| x),
            (INeg | FNeg, _) => undo(numeric, &|x| -x),
            (IAdd | FAdd, Some(c)) => undo(same_size - Uses::DIVIDES, &|x| x - c),
            (ISub | FSub, Some(c)) if position == 0 => undo(same_size - Uses::DIVIDES, &|x| x + c),
            (ISub | FSub, Some(c)) => undo(numeric - Uses::DIVIDES, &|x| c - x),
            (IMul | FMul, Some(c)) if c != 0.0 => undo(numeric - Uses::BYTE_OFFSET, &|x| x / c),
            (Shl, Some(c)) if position == 0 => undo(numeric - Uses::BYTE_OFFSET, &|x| x / c.exp2()),
            (LShr | AShr, Some(c)) if position == 0 && self.range.low < 0.0 && c >= 16.0 => {
                Self { range: Range::ALL, ..undo(self.uses | Uses::FIELDS, &|x| x * c.exp2()) }
            }
            (LShr | AShr, Some(c)) if position == 0 => undo(self.uses, &|x| x * c.exp2()),
            (SDiv | UDiv | FDiv, Some(c)) if position == 0 && c != 0.0 => undo(numeric, &|x| x * c),
            // A mask, a remainder or a limit keeps the result in range whatever comes in.
            (And | URem | UMin, Some(c)) if c >= 0.0 => {
                let uses = (dependence.uses - Uses::BOUNDS_LOOP) | (self.uses & (Uses::AS_HALVES | Uses::DIVIDES));
                let uses = match op {
                    And if self.uses.contains(Uses::BOUNDS_LOOP) && c > SHORT_LOOP => uses | Uses::FIELD_BOUNDS_LOOP,
                    And => uses | Uses::FIELDS,
                    _ => uses,
                };
                // A range on both sides of zero only keeps numbers modest, which is not worth the other fields.
                let is_kept =
                    self.range.contains(0.0) && self.range.contains(c - 1.0) || op == And && self.range.low < 0.0;
                let range = if is_kept { Range::ALL } else { self.range };
                let notable = self.notable.iter().copied().chain([c]);
                Self { uses, range, ..Self::notable(notable) }
            }
            // A floor under an index does nothing to keep it from being too large.
            (SMax | UMax, Some(c)) if self.range.contains(c) && self.range.high.is_finite() => undo(self.uses, &|x| x),
            (SMin | SMax | UMin | UMax | FMin | FMax, Some(_)) | (Saturate, _) => {
                Self { notable: self.notable.clone(), ..dependence }
            }
            (IAbs | FAbs, _) => {
                Self { uses: numeric, range: Range::new(-self.range.high.abs(), self.range.high.abs()), ..self.clone() }
            }
            (SMin | SMax | UMin | UMax | FMin | FMax, None) => undo(numeric, &|x| x),
            (IAdd | FAdd | Or | Xor, None) => Self { range: self.shared_range(|x| x / 2.0), ..undo(numeric, &|x| x) },
            (IMul, None) => Self { range: self.shared_range(f64::sqrt), ..Self::from(numeric) },
            (FMul | Mad | Fma | Dot, None) => {
                // Under a root, a product is most often a square, whose factors may have either sign.
                let range = if self.range.high.is_finite() { self.shared_range(f64::sqrt) } else { Range::ALL };
                let role = if op == Dot { Uses::DIRECTION } else { self.uses.mapped(Uses::TEXEL, Uses::EXTENT) };
                Self { range, ..Self::from((numeric - Uses::TEXEL_X - Uses::TEXEL_Y) | role) }
            }
            (FDiv, Some(_)) if position == 1 && self.uses.intersects(Uses::SIZES) => {
                let inverse =
                    self.uses.mapped(Uses::RECIPROCAL, Uses::EXTENT) | self.uses.mapped(Uses::EXTENT, Uses::RECIPROCAL);
                Self { range: sign, ..Self::from(numeric | inverse) }
            }
            (ISub | FSub, None) if self.range.high.is_finite() => {
                let half = (self.range.high / 2.0).floor();
                let range = if position == 0 { Range::new(half, self.range.high) } else { Range::new(0.0, half) };
                Self { range, ..dependence }
            }
            (FDiv | SDiv | UDiv | SRem | Sqrt | Rsqrt, _) => Self { range: sign, ..Self::from(numeric) },
            _ => dependence,
        }
    }

    /// A range for each of several operands that keeps their sum or product within this one.
    fn shared_range(&self, share: fn(f64) -> f64) -> Range {
        let low = if self.range.low.is_finite() { 0.0 } else { f64::NEG_INFINITY };
        Range::new(low, share(self.range.high.max(0.0)))
    }
}
