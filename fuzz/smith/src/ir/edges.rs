//! Ops on the values at the edges of their types, which the compiler often has to evaluate itself.
//!
//! Other floats are kept small and exact so that they can be computed with. These go straight to an output.

use wavecheck_ir::{Constant, Imm, Marks, Op, Props, Scalar, Signature, Tolerance, Type, Value};

use super::Generator;
use crate::Features;

/// Halfway cases, numbers that need every bit, and the ends of the integers' ranges.
const FINITE: [f64; 20] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    0.1,
    -0.7,
    -0.25,
    -7.9,
    3.3,
    0.499_999_97,
    255.9,
    -32_768.0,
    8_388_609.0,
    -2_147_483_648.0,
    3e9,
    1e18,
];
/// What only precise arithmetic has to treat as IEEE does.
const SPECIAL: [f64; 4] = [-0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
/// For programs that say what becomes of them. The last is the least normal number, whose half is one.
const DENORMAL: [f64; 3] = [1e-40, -7e-39, f32::MIN_POSITIVE as f64];
/// Each of these is another op for each pair of types.
const CONVERSIONS: [Op; 8] = [Op::SToF, Op::UToF, Op::FToS, Op::FToU, Op::FConvert, Op::Trunc, Op::ZExt, Op::SExt];

/// Whether `op` gives a defined `to` for this operand.
fn is_in_domain(op: Op, to: Scalar, operand: f64) -> bool {
    let range = 2f64.powi(to.bits() as i32);
    match op {
        Op::FToS => (-range / 2.0..range / 2.0).contains(&operand),
        Op::FToU => (0.0..range).contains(&operand),
        Op::Sqrt | Op::Rsqrt | Op::Log2 => operand > 0.0 && operand.is_finite(),
        Op::Asin | Op::Acos => operand.abs() <= 1.0,
        Op::FDiv | Op::Atan2 => operand.is_normal(),
        Op::FRem => operand.is_normal() && operand.abs() < 4.0,
        _ if matches!(op.info().tolerance, Tolerance::Within { .. }) => operand.abs() < 3.0,
        _ => true,
    }
}

impl Generator<'_, '_> {
    pub(super) fn edge_op(&mut self) -> Option<()> {
        let op = if self.choose.percent(20) { self.choose.pick(&CONVERSIONS) } else { self.any_op(false)? };
        let Signature::Map(arity, class, result) = op.info().signature else { return None };
        let (from, to) = self.scalars_for(op, class, result)?;
        // Nothing else computes with halves, whose arithmetic is not exact enough.
        let half = |scalar| if scalar == Scalar::F32 { Scalar::F16 } else { scalar };
        let is_half = self.has(Features::BITS_16)
            && self.choose.percent(50)
            && class.admits(Scalar::F16)
            && !matches!(op, Op::FConvert | Op::F32ToF16Bits);
        let (from, to) = if is_half { (half(from), half(to)) } else { (from, to) };
        let precise = self.has(Features::PRECISE | Features::PRECISE_BITS) && self.choose.percent(60);
        (precise || !to.is_float() || self.has(Features::ROUNDING)).then_some(())?;

        let ty = Type::Num(from, self.any_width());
        let mut floats = FINITE.to_vec();
        floats.extend(SPECIAL.iter().cycle().take(if precise { FINITE.len() / 2 } else { 0 }));
        let is_approximate = matches!(op.info().tolerance, Tolerance::Within { .. });
        if precise && from == Scalar::F32 && self.has(Features::DENORMALS) && !is_approximate {
            floats.extend(DENORMAL.iter().cycle().take(FINITE.len()));
        }
        floats.retain(|&value| {
            is_in_domain(op, to, value) && (from != Scalar::F16 || !(200.0..f64::MAX).contains(&value.abs()))
        });
        let mut args: Vec<Value> = (0..arity).map(|_| self.edge(ty, &floats)).collect();
        if self.choose.percent(40) {
            let (condition, other) = (self.resting(Type::BOOL), self.edge(ty, &floats));
            args[0] = self.build().op(Op::Select, &[condition, args[0], other]);
        }
        if arity > 1 && self.choose.percent(15) {
            args[1] = args[0];
        } else if arity > 1 && from.is_float() && self.choose.percent(30) {
            floats.retain(|value| value.abs() == 1.0 || *value == 0.0);
            let identity = self.choose.pick(&floats);
            args[1] = self.build().float(ty, identity);
        }
        if !from.is_float() && !to.is_float() || op == Op::F16BitsToF32 {
            self.make_safe(op, &mut args, to);
        }
        let value = self.build().typed(op, Imm::None, &args, ty.with_scalar(to));
        if precise && op.has(Props::FLOAT_MATH) {
            self.build().mark(value, Marks::PRECISE);
        }
        if to == Scalar::F64 && precise {
            self.observe_low_digits(value);
        }
        if to.is_float() {
            self.observe_rounded(value)
        } else {
            self.offer(value)
        }
        Some(())
    }

    /// Outputs are floats, which would hide what only a double holds.
    fn observe_low_digits(&mut self, double: Value) {
        let mut builder = self.build();
        builder.marks = Marks::PRECISE;
        let narrow = builder.convert(Op::FConvert, double, Scalar::F32);
        let high = builder.convert(Op::FConvert, narrow, Scalar::F64);
        let low = builder.op(Op::FSub, &[double, high]);
        self.observe_rounded(low);
    }

    fn edge(&mut self, ty: Type, floats: &[f64]) -> Value {
        let Some(scalar) = ty.scalar().filter(|scalar| scalar.is_float()) else {
            // Small constants are the common ones, and leave most bits of an op untried.
            let bits = self.choose.bits() & ty.scalar().map_or(0, Scalar::mask);
            return if self.choose.percent(30) { self.func().splat(ty, bits) } else { self.constant(ty) };
        };
        let leaves: Vec<u64> = (0..ty.width()).map(|_| scalar.float_bits(self.choose.pick(floats))).collect();
        self.func().constant(ty, Constant::from_leaves(&leaves))
    }
}
