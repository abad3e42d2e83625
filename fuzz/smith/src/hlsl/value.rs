//! Expressions as text with a bound on their value: constants, narrowing and conversions.

use std::fmt;

use super::Generator;
use super::types::{Kind, Num, Scalar, UINT};
use crate::Features;

/// What is known of every component of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bound {
    /// The largest magnitude.
    pub max: f64,
    /// The value is a whole multiple of two to the minus this.
    pub fraction_bits: u32,
}

impl Bound {
    pub const fn whole(max: f64) -> Self {
        Self { max, fraction_bits: 0 }
    }

    pub fn union(self, other: Self) -> Self {
        Self { max: self.max.max(other.max), fraction_bits: self.fraction_bits.max(other.fraction_bits) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { max: self.max + other.max, ..self.union(other) }
    }

    pub fn times(self, other: Self) -> Self {
        Self { max: self.max * other.max, fraction_bits: self.fraction_bits + other.fraction_bits }
    }

    /// Whether `scalar` holds every such value without rounding, underflow or overflow.
    pub fn fits(self, scalar: Scalar) -> bool {
        self.max.max(1.0) * 2f64.powi(self.fraction_bits as i32) <= scalar.capacity()
    }
}

/// How tightly the text of an expression holds together.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Binding {
    Loose,
    Prefix,
    Atom,
}

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub text: String,
    pub ty: Num,
    pub bound: Bound,
    pub binding: Binding,
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    /// A name, a call or an access path, with the bound that variables keep to.
    pub fn atom(text: impl Into<String>, ty: Num) -> Self {
        Self { text: text.into(), ty, bound: ty.scalar.resting(), binding: Binding::Atom }
    }

    /// An expression with an infix operator.
    pub fn loose(text: String, ty: Num) -> Self {
        Self { binding: Binding::Loose, ..Self::atom(text, ty) }
    }

    pub fn within(self, bound: Bound) -> Self {
        Self { bound, ..self }
    }

    pub fn at_most(self, max: impl Into<f64>) -> Self {
        self.within(Bound::whole(max.into()))
    }

    fn wrapped(&self, needed: Binding) -> String {
        if self.binding < needed { format!("({})", self.text) } else { self.text.clone() }
    }

    /// The text, fit to stand beside an infix operator.
    pub fn operand(&self) -> String {
        self.wrapped(Binding::Prefix)
    }

    /// The text, fit to take a prefix or postfix operator.
    pub fn tight(&self) -> String {
        self.wrapped(Binding::Atom)
    }

    pub fn cast(&self, ty: Num) -> Self {
        Self { text: format!("({ty}){}", self.operand()), ty, bound: self.bound, binding: Binding::Prefix }
    }

    /// Turns `5u`, `int(5)` or `1.5f` into an untyped literal, which takes the type of the other operand.
    pub fn drop_literal_type(&mut self) {
        let digits = self.text.strip_prefix("int(").unwrap_or(&self.text).trim_end_matches(['u', 'f', ')']);
        if digits.parse::<f32>().is_ok_and(|value| value.is_finite() && value.is_sign_positive()) {
            self.text = digits.into();
        }
    }

    pub fn not(&self) -> Self {
        Self { text: format!("!{}", self.tight()), binding: Binding::Prefix, ..*self }
    }

    /// The integer whose low bits are `pattern`, or for a float a small number derived from it.
    pub fn from_pattern(scalar: Scalar, pattern: u64) -> Self {
        let unused = 64 - scalar.bits();
        let signed = (pattern << unused) as i64 >> unused;
        match scalar.kind() {
            Kind::Bool => Self::atom(if pattern & 1 == 1 { "true" } else { "false" }, scalar.by(1)),
            Kind::Float => Self::number(scalar, (signed % (scalar.small().max as i64 + 1)) as f64),
            Kind::Unsigned if scalar.is_minimum() => Self::number(scalar, (pattern % 128) as f64),
            Kind::Signed if scalar.is_minimum() => Self::number(scalar, (signed % 128) as f64),
            Kind::Signed if signed.unsigned_abs() < 1 << 31 => Self::number(scalar, signed as f64),
            Kind::Unsigned if pattern << unused >> unused < 4096 => {
                Self::number(scalar, (pattern << unused >> unused) as f64)
            }
            kind => {
                let bits = pattern << unused >> unused;
                let hex = format!("{bits:#x}{}", if unused == 0 { "ull" } else { "u" });
                let text = if matches!(scalar, Scalar::U32 | Scalar::U64) { hex } else { format!("{scalar}({hex})") };
                let max = if kind == Kind::Signed { signed.unsigned_abs() } else { bits };
                Self::atom(text, scalar.by(1)).at_most(max as f64)
            }
        }
    }

    /// A literal of exactly this type: untyped ones mean different things in each HLSL version.
    pub fn number(scalar: Scalar, value: f64) -> Self {
        let text = match scalar {
            Scalar::U32 => format!("{value}u"),
            Scalar::U64 => format!("{value}ull"),
            Scalar::F32 => format!("{value:?}f"),
            _ if scalar.is_float() => format!("{scalar}({value:?})"),
            _ => format!("{scalar}({value})"),
        };
        let binding = if text.ends_with(')') { Binding::Atom } else { Binding::Prefix };
        let fraction_bits = (0..8).find(|&bits| (value * 2f64.powi(bits)).fract() == 0.0).unwrap_or(8) as u32;
        Self { text, ty: scalar.by(1), bound: Bound { max: value.abs(), fraction_bits }, binding }
    }
}

/// The largest `2^k - 1` that is at most `max`.
fn mask_within(max: f64) -> f64 {
    2f64.powi((max + 1.0).log2().floor() as i32) - 1.0
}

impl Generator<'_, '_> {
    /// A cast to or from an integer type. Plain support for doubles converts them only to and from floats.
    pub(super) fn cast_across(&self, value: &Expr, to: Num) -> Expr {
        let is_extension =
            [value.ty.scalar, to.scalar].contains(&Scalar::F64) && !self.has(Features::DOUBLE_EXTENSIONS);
        if is_extension { value.cast(Scalar::F32.by(to.width)).cast(to) } else { value.cast(to) }
    }

    pub(super) fn constant(&mut self, ty: Num) -> Expr {
        self.vector_of(ty, |g| {
            if ty.scalar.is_float() && g.choose.percent(60) {
                let scale = if ty.scalar.bits() > 16 { g.choose.pick(&[1.0, 0.5, 0.5]) } else { 1.0 };
                return Expr::number(
                    ty.scalar,
                    g.choose.pick(&[1.0, 0.0, 0.5, -1.0, 2.0, -0.5, 1.5, -2.5, 1.0, -2.0, 4.0, -3.5]) * scale,
                );
            }
            Expr::from_pattern(ty.scalar, g.choose.pattern(ty.scalar.bits().max(8)))
        })
    }

    /// A value of type `ty` from scalars: a splat of one, or one for each component.
    pub(super) fn vector_of(&mut self, ty: Num, mut scalar: impl FnMut(&mut Self) -> Expr) -> Expr {
        match ty.width {
            1 => scalar(self),
            _ if self.choose.percent(25) => scalar(self).cast(ty),
            _ => construct(ty, &(0..ty.width).map(|_| scalar(self)).collect::<Vec<_>>()),
        }
    }

    /// `value`, changed if need be so that it keeps to `bound`.
    pub(super) fn fit(&mut self, mut value: Expr, bound: Bound) -> Expr {
        let (ty, scalar) = (value.ty, value.ty.scalar);
        if value.bound.fraction_bits > bound.fraction_bits {
            let max = value.bound.max.ceil();
            value = match scalar {
                Scalar::F64 => self.cast_across(&self.cast_across(&value, Scalar::I32.by(ty.width)), ty),
                _ => Expr::atom(format!("{}({value})", self.choose.pick(&["floor", "trunc", "ceil", "round"])), ty),
            }
            .at_most(max);
        }
        if value.bound.max <= bound.max {
            return value;
        }
        let number = |value| Expr::number(scalar, value);
        let (max, mask, operand) = (bound.max, mask_within(bound.max), value.operand());
        match (scalar.kind(), self.choose.below(8)) {
            (Kind::Unsigned, 0) => Expr::atom(format!("min({value}, {})", number(max)), ty).at_most(max),
            (Kind::Unsigned, style) if style == 1 || (mask != max && style < 7) => {
                Expr::loose(format!("{operand} % {}", number(max + 1.0)), ty).at_most(max)
            }
            (Kind::Unsigned, _) => Expr::loose(format!("{operand} & {}", number(mask)), ty).at_most(mask),
            (Kind::Signed, 0..=6) => {
                let half = (mask / 2.0).ceil();
                Expr::loose(format!("({operand} & {}) - {}", number(mask), number(half)), ty).at_most(half)
            }
            _ => Expr::atom(format!("clamp({value}, {}, {})", number(-max), number(max)), ty)
                .within(Bound { max, ..value.bound }),
        }
    }

    /// `value`, made fit to store in a variable.
    pub(super) fn settle(&mut self, value: Expr) -> Expr {
        let resting = value.ty.scalar.resting();
        self.fit(value, resting)
    }

    /// A `uint` from 0 to `max`.
    pub(super) fn small_uint(&mut self, max: u32, depth: u32) -> Expr {
        let value = self.expr(UINT, depth);
        self.fit(value, Bound::whole(max.into()))
    }

    pub(super) fn swizzle(&mut self, from: u32, width: u32, distinct: bool) -> String {
        let mut letters = b"xyzw"[..from as usize].to_vec();
        let mut next = || {
            let at = self.choose.below(letters.len());
            char::from(if distinct { letters.remove(at) } else { letters[at] })
        };
        (0..width).map(|_| next()).collect()
    }

    pub(super) fn resize(&mut self, value: Expr, width: u32) -> Expr {
        let (from, ty) = (value.ty.width, value.ty.scalar.by(width));
        let text = match () {
            _ if from == width => return value,
            _ if from == 1 || (from > 4 && width > 1 && width < from) => return value.cast(ty),
            _ if from <= 4 && width <= 4 => {
                format!("{}.{}", value.tight(), self.swizzle(from, width, false))
            }
            _ if width == 1 => format!("{}[{}]", value.tight(), self.choose.below(from as usize)),
            _ => return self.resize(value, 1).cast(ty),
        };
        Expr::atom(text, ty).within(value.bound)
    }

    /// `value` as a `to`, by conversions that are exact and defined for whatever it holds.
    pub(super) fn convert(&mut self, value: Expr, to: Num) -> Expr {
        if value.ty.width < to.width && value.ty.scalar != to.scalar {
            let converted = self.convert(value, to.scalar.by(1));
            return self.resize(converted, to.width);
        }
        let value = self.resize(value, to.width);
        let (from, target) = (value.ty.scalar, to.scalar);
        match (from.kind(), target.kind()) {
            _ if from == target => value,
            (Kind::Bool, _) => self.cast_across(&value, to),
            (_, Kind::Bool) => value.cast(to).at_most(1),
            (Kind::Float, Kind::Float) if value.bound.fits(target) => value.cast(to),
            (Kind::Float, Kind::Float) => self.fit(value, target.small()).cast(to),
            (Kind::Float, kind)
                if target.wraps() && value.bound.max < target.capacity() / 2.0 && self.choose.percent(50) =>
            {
                let whole = Bound::whole(value.bound.max.floor());
                let in_range =
                    if kind == Kind::Unsigned { Expr::atom(format!("abs({value})"), value.ty) } else { value };
                self.cast_across(&in_range, to).within(whole)
            }
            (Kind::Float, _) => {
                let whole = self.cast_across(&value, Scalar::I32.by(to.width)).at_most(value.bound.max.floor());
                self.convert(whole, to)
            }
            (Kind::Signed, Kind::Unsigned) if !target.wraps() || from.is_minimum() => {
                let wide = value.cast(Scalar::I32.by(to.width));
                Expr::loose(format!("{wide} & 63"), wide.ty).cast(to).at_most(63)
            }
            (Kind::Signed, Kind::Unsigned) => value.cast(to).within(target.resting()),
            _ if !target.wraps() => {
                let max = target.small().max.min(self.choose.pick(&[7.0, 15.0, 63.0]));
                let small = self.fit(value, Bound::whole(max));
                self.cast_across(&small, to)
            }
            _ if value.bound.fits(target) => value.cast(to),
            _ => value.cast(to).within(target.resting()),
        }
    }
}

/// The vector made of `parts`.
pub(super) fn construct(ty: Num, parts: &[Expr]) -> Expr {
    let bound = parts.iter().fold(Bound::whole(0.0), |bound, part| bound.union(part.bound));
    Expr::atom(format!("{ty}({})", list(parts)), ty).within(bound)
}

pub(super) fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
