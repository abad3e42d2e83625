//! Float arithmetic that rounds, fast and precise. It stays finite and never decides a branch.

use super::operators::{binding_of, fill};

use super::types::{Num, Scalar, Type};
use super::value::{Bound, Expr};
use super::variables::{Access, Grade, Var};
use super::{Effects, Generator};
use crate::Features;

/// The largest magnitude that a rounded variable holds.
pub(super) const RESTING_MAX: f64 = 64.0;
/// Each thread has this many `float4` outputs for rounded values.
pub(super) const FLOAT_SLOTS: u32 = 4;

/// Weight, text as in the operator table (`1` is the constant one), and the largest result.
type Operator = (u32, (&'static str, fn(f64, f64, f64) -> f64));

/// Rounded once, to the nearest value.
const BASIC: &[Operator] = &[
    (8, ("$a + $b", |a, b, _| a + b)),
    (5, ("$a - $b", |a, b, _| a + b)),
    (8, ("$a * $b", |a, b, _| a * b)),
    (5, ("$a * $b + $c", |a, b, c| a * b + c)),
    (2, ("$c - $a * $b", |a, b, c| a * b + c)),
    (2, ("-@a", |a, _, _| a)),
    (1, ("abs(#a)", |a, _, _| a)),
];

/// Continuous and defined for every operand, but with a tolerance or a choice of formula.
const TOLERANT: &[Operator] = &[
    (6, ("mad(#a, #b, #c)", |a, b, c| a * b + c)),
    (6, ("$a / (abs(#b) + $1)", |a, _, _| a)),
    (4, ("$a / ($1 + $1 + $1)", |a, _, _| a)),
    (2, ("min(#a, #b)", |a, b, _| a.max(b))),
    (2, ("max(#a, #b)", |a, b, _| a.max(b))),
    (1, ("saturate(#a)", |_, _, _| 1.0)),
    (2, ("lerp(#a, #b, saturate(#c))", |a, b, _| 2.0 * a + b)),
    (2, ("sqrt(abs(#a) + $1)", |a, _, _| a + 1.0)),
    (1, ("rsqrt(abs(#a) + $1)", |_, _, _| 1.0)),
    (1, ("rcp(abs(#a) + $1)", |_, _, _| 1.0)),
    (1, ("log2(abs(#a) + $1)", |a, _, _| a + 1.0)),
    (1, ("exp2(clamp(#a, -@1, #1))", |_, _, _| 2.0)),
    (1, ("sin(clamp(#a, -@1, #1))", |_, _, _| 1.0)),
    (1, ("cos(clamp(#a, -@1, #1))", |_, _, _| 1.0)),
    (1, ("tan(clamp(#a, -@1, #1))", |_, _, _| 2.0)),
    (1, ("sinh(clamp(#a, -@1, #1))", |_, _, _| 2.0)),
    (1, ("cosh(clamp(#a, -@1, #1))", |_, _, _| 2.0)),
    (1, ("tanh(clamp(#a, -@1, #1))", |_, _, _| 1.0)),
    (1, ("exp(clamp(#a, -@1, #1))", |_, _, _| 3.0)),
    (1, ("log(abs(#a) + $1)", |a, _, _| a + 1.0)),
    (1, ("asin(saturate(#a) * 0.75f)", |_, _, _| 1.0)),
    (1, ("acos(saturate(#a) * 0.75f)", |_, _, _| 2.0)),
    (1, ("atan(#a)", |_, _, _| 2.0)),
    (1, ("atan2(abs(#a) + $1, #b)", |_, _, _| 4.0)),
    (1, ("smoothstep(-@1, #1, #a)", |_, _, _| 1.0)),
    (1, ("degrees(#a)", |a, _, _| a * 58.0)),
    (1, ("log10(abs(#a) + $1)", |a, _, _| a + 1.0)),
    (1, ("ldexp(#a, floor(saturate($1)))", |a, _, _| a * 2.0)),
    (1, ("radians(#a)", |a, _, _| a)),
    (1, ("pow(saturate(#a) + $1, saturate(#b))", |_, _, _| 2.0)),
];

/// Only on vectors. The last operand of each is kept away from what would make it jump or divide by zero.
const GEOMETRIC: &[Operator] = &[
    (1, ("normalize(abs(#a) + $1)", |_, _, _| 1.0)),
    (1, ("$c * length(saturate(#a) + $1)", |_, _, c| c * 4.0)),
    (1, ("$c * distance(saturate(#a) + $1, -saturate(#b))", |_, _, c| c * 6.0)),
    (1, ("reflect(#a, saturate(#b))", |a, _, _| a * 9.0)),
    (1, ("refract(saturate(#a), saturate(#b), 0.5f)", |_, _, _| 6.0)),
    (1, ("faceforward(#a, abs(#b) + $1, -abs(#c) - $1)", |a, _, _| a)),
];

/// An operator with a constant `k` that is not zero.
const WITH_CONSTANT: &[Operator] = &[
    (3, ("$a + $k", |a, _, _| a + 8.0)),
    (2, ("$a - $k", |a, _, _| a + 8.0)),
    (2, ("$k - $a", |a, _, _| a + 8.0)),
    (4, ("$a * $k", |a, _, _| a * 8.0)),
    (2, ("$a / $k", |a, _, _| a * 10.0)),
    (1, ("-@a", |a, _, _| a)),
];

/// As [`WITH_CONSTANT`], where `i` may be a constant that leaves the operator nothing to do.
const WITH_IDENTITY: &[Operator] = &[
    (3, ("$a + $i", |a, _, _| a + 8.0)),
    (2, ("$a - $i", |a, _, _| a + 8.0)),
    (1, ("$i - $a", |a, _, _| a + 8.0)),
    (1, ("$i + -@a", |a, _, _| a + 8.0)),
    (3, ("$a * $i", |a, _, _| a * 8.0)),
    (4, ("$a * $k + $i", |a, _, _| a * 8.0 + 8.0)),
    (2, ("mad(#a, #i, #i)", |a, _, _| a * 8.0 + 8.0)),
    (1, ("$a / $k", |a, _, _| a * 10.0)),
    (1, ("$a / $1", |a, _, _| a)),
    (2, ("-@a", |a, _, _| a)),
    (1, ("abs(#a)", |a, _, _| a)),
];

/// The first [`INEXACT`] of these are not binary fractions.
const CONSTANTS: [f64; 12] = [0.1, 0.3, 1.7, -0.7, 3.3, 1.1, 0.0, 1.0, -1.0, 2.0, 0.5, 7.9];

const INEXACT: usize = 6;

impl Generator<'_, '_> {
    /// A value for a rounded variable.
    pub(super) fn rounded_value(&mut self, ty: Num, depth: u32) -> Expr {
        let value = self.rounded(ty, depth);
        self.limit(value)
    }

    fn limit(&mut self, value: Expr) -> Expr {
        let max = value.bound.max;
        if max <= RESTING_MAX || self.choose.percent(30) {
            return self.fit(value.at_most(max), Bound::whole(RESTING_MAX));
        }
        // Scaling keeps the low bits, which a clamp would often lose.
        let scale = Expr::number(value.ty.scalar, 0.5f64.powi((max / RESTING_MAX).log2().ceil() as i32));
        Expr::loose(format!("{} * {scale}", value.operand()), value.ty).at_most(RESTING_MAX)
    }

    fn rounded(&mut self, ty: Num, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.rounded_leaf(ty) };
        let special = match self.choose.below(20) {
            0 | 1 => self.pure_call(ty, Grade::Rounded, depth),
            2 if ty.width > 1 => Some(self.assemble(ty, |g, part| g.rounded(part, depth))),
            2 | 3 if ty == Scalar::F32.by(1) && self.has(Features::VECTORS) => {
                let vector = ty.scalar.by(self.choose.between(2, 4));
                let (a, b) = (self.rounded_value(vector, 0), self.rounded_value(vector, 0));
                Some(Expr::atom(format!("dot({a}, {b})"), ty).at_most(4.0 * a.bound.max * b.bound.max))
            }
            4 => {
                let condition = self.condition(0).operand();
                let [yes, no] = [(); 2].map(|()| self.banning(Effects::CONVERGED, |g| g.rounded(ty, depth)));
                let text = format!("{condition} ? {} : {}", yes.operand(), no.operand());
                Some(Expr::loose(text, ty).within(yes.bound.union(no.bound)))
            }
            5 | 6 => self.sample(ty),
            7..=10 => Some(self.apply(WITH_CONSTANT, ty, |g| g.apply(WITH_CONSTANT, ty, |g| g.noise(ty)))),
            11 | 12 if ty.scalar == Scalar::F32 => Some(self.apply(TOLERANT, ty, |g| g.rounded_constant(ty))),
            13 if ty.scalar == Scalar::F32 => Some(self.remainder(ty)),
            14 if ty.scalar == Scalar::F32 && (2..=4).contains(&ty.width) => {
                Some(self.apply(GEOMETRIC, ty, |g| g.rounded_value(ty, 0)))
            }
            14 if ty.scalar == Scalar::F64 && self.has(Features::DOUBLE_EXTENSIONS) => {
                Some(self.apply(&[(1, ("fma(#a, #b, #c)", |a, b, c| a * b + c))], ty, |g| g.rounded_value(ty, 0)))
            }
            _ => None,
        };
        special.unwrap_or_else(|| {
            let table = if ty.scalar == Scalar::F32 && self.choose.percent(28) { TOLERANT } else { BASIC };
            self.apply(table, ty, |g| {
                let depth = g.choose.between(0, depth);
                g.rounded_value(ty, depth)
            })
        })
    }

    fn apply(&mut self, table: &[Operator], ty: Num, mut operand: impl FnMut(&mut Self) -> Expr) -> Expr {
        let may_divide = ty.scalar != Scalar::F64 || self.has(Features::DOUBLE_EXTENSIONS);
        let usable = |_: &mut Self, op: (&'static str, _)| (may_divide || !op.0.contains('/')).then_some(op);
        let (template, max) = self.attempt(table, usable).unwrap_or(table[0].1);
        let mut maxima = [0.0; 3];
        let text = fill(template, |name| {
            if name == '1' {
                return Expr::number(ty.scalar, 1.0);
            }
            if name == 'k' {
                return Expr::number(ty.scalar, self.choose.pick(&CONSTANTS[..INEXACT]));
            }
            if name == 'i' {
                return Expr::number(ty.scalar, self.choose.pick(&CONSTANTS[INEXACT..]));
            }
            let value = operand(self);
            maxima[name as usize - 'a' as usize] = value.bound.max;
            value
        });
        Expr { binding: binding_of(template), ..Expr::atom(text, ty) }.at_most(max(maxima[0], maxima[1], maxima[2]))
    }

    fn rounded_leaf(&mut self, ty: Num) -> Expr {
        let alike = |part: &Type| part.num().is_some_and(|num| num.scalar == ty.scalar);
        let style = self.choose.below(10);
        if style < 5
            && let Some(at) = self.pick_var(Access::Read, |var| var.grade == Grade::Rounded && var.ty.holds(&alike))
        {
            let place = self.part(at, Access::Read, 1, &alike);
            let value = Expr::atom(place.text, place.ty.num().expect("the part is a scalar or vector"));
            return self.resize(value.at_most(RESTING_MAX), ty.width);
        }
        match style {
            5..=7 => self.rounded_constant(ty),
            8 => self.storable(ty, Grade::Exact, 1),
            _ if let Some(whole) = self.choose.percent(35).then(|| self.scaled_integer(ty)).flatten() => whole,
            _ => self.noise(ty),
        }
    }

    /// A remainder jumps at each multiple of its divisor, so the dividend is exact and lies between two.
    fn remainder(&mut self, ty: Num) -> Expr {
        let exact = self.storable(ty, Grade::Exact, 0);
        let dividend = if self.has(Features::NEGATIVE_REMAINDER) { exact.operand() } else { format!("abs({exact})") }
            + " + 0.125f";
        let divisor = Expr::number(ty.scalar, self.choose.pick(&[1.0, 1.0, 2.0, 1.5, 0.75]));
        let text = if self.choose.percent(35) {
            format!("fmod({dividend}, {divisor})")
        } else {
            format!("(({dividend}) % {divisor})")
        };
        Expr::atom(text, ty).at_most(2)
    }

    /// An integer of any size and either sign, which its conversion rounds.
    fn scaled_integer(&mut self, ty: Num) -> Option<Expr> {
        let scalar = Some(self.any_scalar()).filter(|scalar| scalar.wraps() && ty.scalar.bits() > 16)?;
        let whole = self.expr(scalar.by(ty.width), 1);
        let scale = format!("{}({:e}f)", ty.scalar, 0.5f32.powi(scalar.bits() as i32 - 4));
        Some(Expr::loose(format!("{} * {scale}", self.cast_across(&whole, ty)), ty).at_most(16))
    }

    fn rounded_constant(&mut self, ty: Num) -> Expr {
        self.vector_of(ty, |g| Expr::number(ty.scalar, g.choose.pick(&CONSTANTS)))
    }

    /// A run-time number from 1 to 2 that uses every bit, so that any regrouping shows.
    fn noise(&mut self, ty: Num) -> Expr {
        let bits = self.expr(Scalar::U32.by(ty.width), 0).operand();
        let text = format!("asfloat(({bits} * 0x9e3779b1u >> 9) | 0x3f800000u)");
        let value = Expr::atom(text, Scalar::F32.by(ty.width)).at_most(2);
        if ty.scalar == Scalar::F32 { value } else { value.cast(ty) }
    }

    /// `precise`, for the declaration of a `ty`, or nothing.
    pub(super) fn precision(&mut self, ty: &Type, grade: Grade) -> &'static str {
        let chance = if grade == Grade::Rounded { 45 } else { 8 };
        let plain = ty.num().is_some() || self.has(Features::PRECISE_ANYWHERE);
        if self.sometimes(Features::PRECISE, chance) && ty.has_floats() && plain { "precise " } else { "" }
    }

    fn rounded_scalar(&mut self) -> Scalar {
        let floats: Vec<_> =
            self.scalars.iter().copied().filter(|scalar| scalar.is_float() && !scalar.is_minimum()).collect();
        self.choose.any(&floats).unwrap_or(Scalar::F32)
    }

    pub(super) fn rounded_type(&mut self) -> Type {
        let num = self.rounded_scalar().by(self.any_num().width);
        let ty = if self.choose.percent(50) { self.type_around(num) } else { num.into() };
        if ty.has_floats() { ty } else { num.into() }
    }

    pub(super) fn declare_rounded(&mut self) -> Option<()> {
        let ty = self.rounded_type();
        let depth = self.choose.between(1, 3);
        let value = self.initialiser(&ty, Grade::Rounded, depth);
        let var = Var { grade: Grade::Rounded, ..Var::mutable(self.fresh("r"), ty) };
        self.declare(var.clone(), &value);
        // The same computation again, which may be precise where the first is not.
        if self.choose.percent(20) {
            let name = self.fresh("r");
            self.declare(Var { name, ..var }, &value);
        }
        Some(())
    }

    /// A run-time float under a few operators with constants, straight to an output.
    pub(super) fn rounded_algebra(&mut self) -> Option<()> {
        for _ in 0..self.choose.between(1, 2) {
            let ty = self.rounded_scalar().by(self.short_width());
            let mut value =
                if ty.scalar == Scalar::F32 && self.choose.percent(35) { self.remainder(ty) } else { self.noise(ty) };
            for _ in 0..self.choose.between(1, 2) {
                value = self.apply(WITH_IDENTITY, ty, |_| value.clone());
            }
            if !self.precision(&ty.into(), Grade::Rounded).is_empty() {
                let name = self.fresh("p");
                self.line(format!("precise {ty} {name} = {value};"));
                value = Expr::atom(name, ty);
            }
            self.output_float(value);
        }
        Some(())
    }

    /// Arithmetic that is precise only because a precise variable is given its result, by way of memory.
    pub(super) fn precise_by_detour(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(1);
        let value = self.apply(BASIC, ty, |g| g.noise(ty));
        let kept =
            self.choose.percent(60).then(|| self.place_of(&ty.into(), Access::Write, |it| it.grade == Grade::Rounded));
        let place = match kept.flatten() {
            Some(place) => {
                self.line(format!("{} = {value};", place.text));
                place.text
            }
            None => self.store_float(value),
        };
        let name = self.fresh("p");
        self.line(format!("precise {ty} {name} = {place} * 0.3f;"));
        self.output_float(Expr::atom(name, ty));
        Some(())
    }

    /// A precise result whose very bits go on to decide branches and reach the checksum.
    pub(super) fn declare_precise_bits(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(self.short_width());
        let leaf = |g: &mut Self| {
            let constant = Expr::number(Scalar::F32, g.choose.pick(&CONSTANTS[..INEXACT]));
            if g.choose.percent(35) { g.resize(constant, ty.width) } else { g.noise(ty) }
        };
        let value = self.apply(BASIC, ty, |g| if g.choose.percent(50) { g.apply(BASIC, ty, leaf) } else { leaf(g) });
        let name = self.fresh("p");
        self.line(format!("precise {ty} {name} = {value};"));
        self.vars.push(Var { grade: Grade::Raw, unread: true, ..Var::new(name, ty) });
        Some(())
    }

    /// Precise arithmetic on zeros of either sign, infinities and NaN, which it must treat as IEEE does.
    pub(super) fn special_values(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(self.short_width());
        let special = |g: &mut Self| {
            let bits = g.expr(Scalar::U32.by(ty.width), 0).operand();
            let magnitude = g.choose.pick(&["0u", "0u", "0x7f800000u", "0x7fc00000u", "0x3f800000u"]);
            Expr::atom(format!("asfloat(({bits} << 31) | {magnitude})"), ty)
        };
        let leaf = |g: &mut Self| match g.choose.percent(45) {
            true => g.vector_of(ty, |g| Expr::number(Scalar::F32, g.choose.pick(&[0.0, 0.0, -0.0, 1.0, -1.0, 2.0]))),
            false => special(g),
        };
        let value = if self.choose.percent(50) {
            let (operand, constant) = (special(self), self.choose.pick(&["0.0f", "0.0f", "-0.0f", "1.0f"]));
            format!("{operand} {} {constant}", self.choose.pick(&["+", "-", "*", "*"]))
        } else {
            self.apply(BASIC, ty, leaf).text
        };
        let name = self.fresh("p");
        self.line(format!("precise {ty} {name} = {value};"));
        self.output_float(Expr::atom(name, ty));
        Some(())
    }

    /// A rounded value that a comparison of floats chooses, by a branch.
    pub(super) fn chosen_by_floats(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(1);
        let (left, right) = (self.storable(ty, Grade::Exact, 2), self.storable(ty, Grade::Exact, 0));
        let condition = self.relate(left, right);
        let name = self.declare_new(ty.into(), Grade::Rounded);
        self.when(&condition, false, |g| {
            let value = g.rounded_value(ty, 1);
            g.line(format!("{name} = {value};"));
        });
        Some(())
    }

    /// Stores a rounded value where the oracle can compare it within its error bound.
    pub(super) fn output_float(&mut self, value: Expr) {
        self.store_float(value);
    }

    /// As [`Self::output_float`], and gives the place.
    fn store_float(&mut self, value: Expr) -> String {
        let value = if value.ty.width > 4 { self.resize(value, 4) } else { value };
        let width = value.ty.width;
        let value = if value.ty.scalar == Scalar::F32 { value } else { value.cast(Scalar::F32.by(width)) };
        if self.float_slots_used % 4 + width > 4 {
            self.float_slots_used = self.float_slots_used.next_multiple_of(4);
        }
        let (slot, first) = (self.float_slots_used / 4 % FLOAT_SLOTS, self.float_slots_used as usize % 4);
        self.float_slots_used += width;
        let components = &"xyzw"[first..first + width as usize];
        self.effects |= Effects::SIDE_EFFECT;
        let first_slot =
            if self.target.stage.is_dispatched() { format!("tid * {FLOAT_SLOTS}u + ") } else { String::new() };
        let place = format!("Floats[{first_slot}{slot}].{components}");
        self.line(format!("{place} = {value};"));
        place
    }
}
