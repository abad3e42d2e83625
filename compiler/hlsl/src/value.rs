//! Scalars known at compile time, and the arithmetic of constant expressions and of `#if`.

use std::cmp::Ordering;

use crate::ast::BinaryOp;
use crate::types::{Family, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub scalar: Scalar,
    /// An integer extended to 64 bits as its sign says, or the bits of a double.
    payload: u64,
}

fn int_bits(scalar: Scalar) -> u32 {
    if scalar == Scalar::LiteralInt { 64 } else { scalar.stored().bits() }
}

impl Value {
    /// An integer or boolean, wrapped to its type.
    pub fn int(scalar: Scalar, value: i64) -> Value {
        let unused = 64 - int_bits(scalar);
        let payload =
            if scalar.is_signed() { (value << unused >> unused) as u64 } else { (value as u64) << unused >> unused };
        Value { scalar, payload }
    }

    pub fn bool(value: bool) -> Value {
        Value::int(Scalar::Bool, value.into())
    }

    /// A float, rounded to its type.
    pub fn float(scalar: Scalar, value: f64) -> Value {
        let stored = scalar.stored();
        let rounded = if scalar.is_literal() { value } else { stored.float_value(stored.float_bits(value)) };
        Value { scalar, payload: rounded.to_bits() }
    }

    /// The value whose IR constant has these bits.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Value {
        if scalar.is_float() {
            Value::float(scalar, scalar.stored().float_value(bits))
        } else {
            Value::int(scalar, bits as i64)
        }
    }

    /// The bits of the IR constant.
    pub fn bits(self) -> u64 {
        let stored = self.scalar.stored();
        if self.scalar.is_float() { stored.float_bits(self.as_f64()) } else { self.payload & stored.mask() }
    }

    pub fn as_f64(self) -> f64 {
        if self.scalar.is_float() { f64::from_bits(self.payload) } else { self.as_int() as f64 }
    }

    /// The integer, or a float's whole part.
    pub fn as_int(self) -> i128 {
        match self.scalar.family() {
            Family::Float => f64::from_bits(self.payload) as i128,
            Family::Signed => (self.payload as i64).into(),
            Family::Bool | Family::Unsigned => self.payload.into(),
        }
    }

    pub fn is_true(self) -> bool {
        self.as_f64() != 0.0
    }

    pub fn convert(self, to: Scalar) -> Value {
        match to.family() {
            Family::Bool => Value::bool(self.is_true()),
            // Going through a double would round a wide integer twice.
            Family::Float if to == Scalar::F32 && !self.scalar.is_float() => {
                Value::float(to, (self.as_int() as f32).into())
            }
            Family::Float => Value::float(to, self.as_f64()),
            Family::Signed | Family::Unsigned => Value::int(to, self.as_int() as i64),
        }
    }

    /// As [`Value::convert`], but nothing for a float that the integer type cannot hold.
    pub fn convert_if_defined(self, to: Scalar) -> Option<Value> {
        let converted = self.convert(to);
        let overflows = || self.as_f64().is_nan() || converted.as_int() != self.as_int();
        (!(self.scalar.is_float() && to.is_int() && overflows())).then_some(converted)
    }

    pub fn negate(self) -> Value {
        match self.scalar.family() {
            Family::Float => Value::float(self.scalar, -self.as_f64()),
            _ => Value::int(self.scalar, self.payload.wrapping_neg() as i64),
        }
    }

    pub fn complement(self) -> Value {
        Value::int(self.scalar, !self.payload as i64)
    }

    pub fn compare(self, other: Value) -> Option<Ordering> {
        match self.scalar.family() {
            Family::Float => self.as_f64().partial_cmp(&other.as_f64()),
            _ => Some(self.as_int().cmp(&other.as_int())),
        }
    }

    /// Applies an operator to two values of one type. Gives nothing for an integer division by zero.
    pub fn binary(self, op: BinaryOp, other: Value) -> Option<Value> {
        use BinaryOp::*;
        let order = self.compare(other);
        let (x, y, a, b) = (self.as_f64(), other.as_f64(), self.as_int(), other.as_int());
        let is_float = self.scalar.is_float();
        let float = |value| Value::float(self.scalar, value);
        let int = |value: i128| Value::int(self.scalar, value as i64);
        let shift = b as u32 & (int_bits(self.scalar) - 1);
        Some(match op {
            Lt => Value::bool(order.is_some_and(Ordering::is_lt)),
            Le => Value::bool(order.is_some_and(Ordering::is_le)),
            Gt => Value::bool(order.is_some_and(Ordering::is_gt)),
            Ge => Value::bool(order.is_some_and(Ordering::is_ge)),
            Eq => Value::bool(order.is_some_and(Ordering::is_eq)),
            Ne => Value::bool(order.is_none_or(Ordering::is_ne)),
            LogicalAnd => Value::bool(self.is_true() && other.is_true()),
            LogicalOr => Value::bool(self.is_true() || other.is_true()),
            Add if is_float => float(x + y),
            Sub if is_float => float(x - y),
            Mul if is_float => float(x * y),
            Div if is_float => float(x / y),
            Rem if is_float => float(x % y),
            Add => int(a + b),
            Sub => int(a - b),
            Mul => int(a.wrapping_mul(b)),
            Div => int(a.checked_div(b)?),
            Rem => int(a.checked_rem(b)?),
            Shl => int(a << shift),
            Shr => int(a >> shift),
            And => int(a & b),
            Or => int(a | b),
            Xor => int(a ^ b),
        })
    }
}
