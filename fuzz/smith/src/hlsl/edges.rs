//! Values at the edges of their types, values that no compiler can know, and the same bits under several types.

use super::operators::fill;
use super::types::{Kind, Num, Scalar, Type, UINT};
use super::value::{Bound, Expr};
use super::variables::{Access, Grade, Home, Var};
use super::{Effects, Generator};
use crate::Features;

/// Halfway cases, numbers that need every bit, and the ends of the integers' ranges.
const EDGES: [f64; 20] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    -1.25,
    0.1,
    -0.7,
    -0.25,
    -7.9,
    0.499_999_97,
    255.9,
    -32_768.0,
    8_388_609.0,
    -2_147_483_648.0,
    3e9,
    1e18,
];

/// The last this many of [`EDGES`] overflow where a pass lowers the precision, which leaves nothing to compare.
const LARGE_EDGES: usize = 5;

/// Defined for all of [`EDGES`], and exact or rounded once.
const ON_EDGES: &[&str] = &[
    "floor(#a)",
    "ceil(#a)",
    "trunc(#a)",
    "round(#a)",
    "frac(#a)",
    "saturate(#a)",
    "abs(#a)",
    "min(#a, #b)",
    "max(#a, #b)",
    "step(#a, #b)",
    "(#T)sign(#a)",
    "$a * $b",
    "$a + $b",
    "$a - $b",
    "(#T)($a < $b)",
    "(#T)($a >= $b)",
    "(#T)($a != $b)",
    "(#T)(#I)clamp(#a, -2147483648.0f, 2147483520.0f)",
    "(#T)(#U)clamp(#a, 0.0f, 4294967040.0f)",
    "sqrt(abs(#a))",
    "f16tof32(f32tof16(clamp(floor(#a), -2048.0f, 2048.0f)))",
];

const CLASS_TESTS: [&str; 3] = ["isnan", "isinf", "isfinite"];

impl Generator<'_, '_> {
    /// A value from outside the shader, which uses every bit of its type if that wraps.
    pub(super) fn unknowable(&mut self, ty: Num) -> Option<Expr> {
        let is_input =
            |var: &Var| var.ty == UINT.into() && (var.home == Home::Input || matches!(&*var.name, "x" | "h"));
        let mut word = || {
            let at = self.pick_var(Access::Read, is_input)?;
            Some(Expr::atom(self.new_root(at, Access::Read, 0).text, UINT))
        };
        let mut value = word()?;
        // Roundings and signs do nothing to a whole number that is not negative.
        if ty.scalar.is_float() && self.choose.percent(60) {
            let whole = Expr::loose(format!("(int)({value} & 31u) - 16"), Scalar::I32.by(1));
            let (scalar, half) = (ty.scalar.by(1), Expr::number(ty.scalar, 0.5));
            let halves = Expr::loose(format!("{} * {half}", self.cast_across(&whole, scalar)), scalar);
            return Some(self.resize(halves.within(Bound { max: 8.0, fraction_bits: 1 }), ty.width));
        }
        if ty.scalar.wraps() && (ty.width > 1 || self.choose.percent(50)) {
            let wide = if ty.scalar.bits() == 64 { Scalar::U64 } else { Scalar::U32 }.by(ty.width);
            let spread = self.vector_of(wide, |g| Expr::from_pattern(wide.scalar, g.choose.bits() | 1));
            value = Expr::loose(format!("{} * {}", value.cast(wide), spread.operand()), wide);
        }
        Some(self.convert(value, ty))
    }

    /// An integer that is at an end of its range for some threads, though the compiler cannot tell which.
    pub(super) fn extreme(&mut self, ty: Num) -> Option<Expr> {
        let top = 1 << (Some(ty.scalar).filter(|scalar| scalar.wraps())?.bits() - 1);
        let edge = self.vector_of(ty, |g| {
            Expr::from_pattern(ty.scalar, g.choose.pick(&[top, top, top - 1, u64::MAX, 0, top + 1]))
        });
        let (key, other) = (self.unknowable(UINT)?.operand(), self.banning(Effects::CONVERGED, |g| g.expr(ty, 0)));
        Some(Expr::loose(
            format!("({key} & {}u) != 0u ? {} : {}", 1 << self.choose.below(3), edge.operand(), other.operand()),
            ty,
        ))
    }

    /// One op on floats that only an output may take, which the compiler often has to evaluate itself.
    pub(super) fn edge_floats(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(self.short_width());
        if self.sometimes(Features::PRECISE, 15) {
            let (bits, name) = (self.unknowable(Scalar::U32.by(ty.width))?.operand(), self.fresh("p"));
            self.line(format!("precise {ty} {name} = asfloat(({bits} & 0x80c00000u) | 0x7f000000u);"));
            let test = Expr::atom(format!("{}({name})", self.choose.pick(&CLASS_TESTS)), Scalar::Bool.by(ty.width));
            self.mix(test);
            return Some(());
        }
        for _ in 0..self.choose.between(1, 2) {
            self.op_on_edges(ty);
        }
        Some(())
    }

    fn op_on_edges(&mut self, ty: Num) {
        let edges = if self.choose.percent(60) { &EDGES[..EDGES.len() - LARGE_EDGES] } else { &EDGES };
        let edge = |g: &mut Self| g.vector_of(ty, |g| Expr::number(Scalar::F32, g.choose.pick(edges)));
        let text = fill(self.choose.pick(ON_EDGES), |name| match name {
            'a' if let Some(key) = self.choose.percent(40).then(|| self.unknowable(UINT)).flatten() => Expr::loose(
                format!("({} & 1u) != 0u ? {} : {}", key.operand(), edge(self).operand(), edge(self).operand()),
                ty,
            ),
            'a' | 'b' => edge(self),
            'I' => Expr::atom(Scalar::I32.by(ty.width).to_string(), ty),
            'U' => Expr::atom(Scalar::U32.by(ty.width).to_string(), ty),
            _ => Expr::atom(ty.to_string(), ty),
        });
        self.output_float(Expr::loose(text, ty));
    }

    /// Exact floats that are all constants.
    pub(super) fn fold_floats(&mut self) -> Option<()> {
        let scalar = Some(self.any_scalar()).filter(|scalar| scalar.is_float()).unwrap_or(Scalar::F32);
        for _ in 0..2 {
            let ty = scalar.by(self.short_width().max(self.short_width()));
            let value = self.constant_expression(ty)?;
            let value = self.settle(value);
            self.mix(value);
        }
        Some(())
    }

    /// A value that is narrowed, widened, masked, shifted and compared in turn. Folds of these rest on its known bits.
    pub(super) fn across_widths(&mut self) -> Option<()> {
        let width = if self.choose.percent(70) { 1 } else { self.short_width() };
        let mut value = self.unknowable(Scalar::U32.by(width))?;
        for _ in 0..self.choose.between(2, 4) {
            let ty = Some(self.any_scalar()).filter(|scalar| scalar.wraps()).unwrap_or(Scalar::U32).by(width);
            let (operand, constant) = (self.convert(value, ty), self.constant(ty));
            value = match self.choose.below(5) {
                0 => self.relate(operand, constant),
                1 => Expr::loose(format!("{} & {}", operand.operand(), constant.operand()), ty),
                2 => Expr::loose(format!("{} >> {}", operand.operand(), self.shift_count(ty, 0).operand()), ty),
                _ => self.beside_constant(operand.clone()).unwrap_or(operand),
            };
        }
        self.mix(value);
        Some(())
    }

    /// Bits that pass through a float, with nothing computed on the way. No float is a NaN or a denormal.
    pub(super) fn same_bits(&mut self) -> Option<()> {
        let (ty, scalar) = (Scalar::U32.by(self.short_width()), self.any_scalar());
        let mut word = || if self.choose.percent(40) { self.constant(ty) } else { self.expr(ty, 0) }.operand();
        let (low, high) = (word(), word());
        let value = match scalar {
            Scalar::F64 => format!("Bits{}(asdouble({low}, {high} & 0x83ffffffu | 0x40000000u))", ty.width),
            Scalar::F16 | Scalar::I16 | Scalar::U16 => {
                format!("({ty})asint16(asfloat16(({})({low} & 0x8fffu | 0x4000u)))", Scalar::U16.by(ty.width))
            }
            _ if scalar.kind() == Kind::Float => format!("asuint(f16tof32({low} & 0xffff8fffu | 0x4000u))"),
            _ => format!("asuint(asint(asfloat({low} & 0x83ffffffu | 0x40000000u)))"),
        };
        self.mix(Expr::loose(value, ty));
        Some(())
    }

    /// A product of two matrices, a determinant, or an operator on each element.
    pub(super) fn matrix_algebra(&mut self) -> Option<()> {
        let [rows, inner, columns] = [(); 3].map(|()| self.choose.between(2, 4));
        let mut matrix = |rows, columns| self.matrix(rows, Scalar::F32.by(columns), Grade::Exact);
        let (left, same) = (matrix(rows, inner), matrix(rows, inner));
        let (right, square) = (matrix(inner, columns), matrix(2, 2));
        let (text, columns) = match self.choose.below(4) {
            0 => {
                let value = Expr::atom(format!("determinant({square})"), Scalar::F32.by(1));
                let value = self.settle(value.within(Bound { max: 8192.0, fraction_bits: 4 }));
                self.mix(value);
                return Some(());
            }
            1 => (format!("{left} {} {same}", self.choose.pick(&["+", "-", "*"])), inner),
            2 => (format!("{left} * 2.0f"), inner),
            _ => (format!("mul({left}, {right})"), columns),
        };
        let (ty, name) = (Type::Matrix { rows, row: Scalar::F32.by(columns) }, self.fresh("v"));
        self.declare(Var::mutable(name, ty), &format!("floor(clamp({text}, -64.0f, 64.0f))"));
        Some(())
    }
}
