//! The table of operators and intrinsics on scalars and vectors, and how one is applied safely.

use super::types::{Kind, Num, Scalar, UINT};
use super::value::{Binding, Bound, Expr};
use super::variables::Access;
use super::{Effects, Generator};
use crate::Features;

/// How the bound of a result follows from those of the operands `a`, `b` and `c`.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Sum,
    /// As `Sum`, but an unsigned result may wrap.
    Difference,
    Product,
    MultiplyAdd,
    /// One of the operands, or something nearer zero.
    Widest,
    And,
    Bitwise,
    /// Any bits.
    Wraps,
    /// A neighbouring whole number.
    Round,
    /// At most this, and no finer than the operands.
    AtMost(u32),
    /// A sum of this many operands.
    SumOf(u32),
}

impl Rule {
    /// `None` stands for any bits.
    fn bound(self, kind: Kind, operands: &[Bound]) -> Option<Bound> {
        let all = operands.iter().copied();
        let widest = all.clone().fold(Bound::whole(0.0), Bound::union);
        Some(match self {
            Rule::Wraps => return None,
            Rule::Difference if kind == Kind::Unsigned => return None,
            Rule::Sum | Rule::Difference => all.fold(Bound::whole(0.0), Bound::plus),
            Rule::Product => operands[0].times(operands[1]).union(widest),
            Rule::MultiplyAdd => operands[0].times(operands[1]).plus(operands[2]).union(widest),
            Rule::Widest => widest,
            Rule::And if kind == Kind::Unsigned => Bound::whole(operands[0].max.min(operands[1].max)),
            Rule::And | Rule::Bitwise => {
                let power = 2f64.powi(widest.max.max(1.0).log2().floor() as i32 + 1);
                Bound::whole(if kind == Kind::Unsigned { power - 1.0 } else { power })
            }
            Rule::Round => Bound::whole(widest.max.ceil()),
            Rule::AtMost(max) => Bound { max: max.into(), ..widest },
            Rule::SumOf(count) => Bound { max: widest.max * f64::from(count), ..widest },
        })
    }

    /// Whether DXC assumes that a signed result does not overflow.
    fn may_overflow(self) -> bool {
        matches!(self, Rule::Sum | Rule::Difference | Rule::Product | Rule::MultiplyAdd)
    }
}

/// One operator or intrinsic.
///
/// In `text`, `$x` is an operand beside an infix operator, `@x` one after a prefix operator and `#x`
/// an argument. `a`, `b` and `c` have the result's type; `d` is a divisor and `e` one that may be minus one,
/// `n` the least number and `m` the next, `s` a shift count, `?`
/// a condition, `u` any `uint`, `q` a lane of a quad and `T` the result's type.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    weight: u32,
    text: &'static str,
    accepts: fn(Num) -> bool,
    rule: Rule,
    needs: Features,
    effects: Effects,
    model: u32,
}

const fn op(weight: u32, text: &'static str, accepts: fn(Num) -> bool, rule: Rule) -> Operator {
    Operator { weight, text, accepts, rule, needs: Features::empty(), effects: Effects::empty(), model: 0 }
}

impl Operator {
    const fn needs(self, features: Features) -> Self {
        Self { needs: self.needs.union(features), ..self }
    }

    const fn since(self, model: u32) -> Self {
        Self { model, ..self }
    }

    const fn wave(self) -> Self {
        Self { effects: Effects::WAVE.union(Effects::VARYING), ..self.needs(Features::WAVES) }
    }

    /// It reads other lanes, which must therefore be active.
    const fn quad(self, features: Features) -> Self {
        Self { effects: Effects::WAVE.union(Effects::VARYING).union(Effects::CONVERGED), ..self.needs(features) }
    }
}

fn number(_: Num) -> bool {
    true
}
fn integer(ty: Num) -> bool {
    !ty.scalar.is_float()
}
fn divisible(ty: Num) -> bool {
    integer(ty) && ty.scalar != Scalar::MinI
}
fn unsigned(ty: Num) -> bool {
    ty.scalar.kind() == Kind::Unsigned
}
fn signed(ty: Num) -> bool {
    ty.scalar.kind() == Kind::Signed
}
fn wrapping_signed(ty: Num) -> bool {
    signed(ty) && ty.scalar.wraps()
}
fn has_sign(ty: Num) -> bool {
    !unsigned(ty)
}
fn float(ty: Num) -> bool {
    ty.scalar.is_float() && ty.scalar != Scalar::F64
}
fn uints(ty: Num) -> bool {
    ty.scalar == Scalar::U32
}
fn sized(ty: Num) -> bool {
    matches!(ty.scalar, Scalar::U16 | Scalar::U64)
}
fn uint(ty: Num) -> bool {
    ty == UINT
}
fn full(ty: Num) -> bool {
    !ty.scalar.is_minimum()
}
fn summable(ty: Num) -> bool {
    ty.scalar.wraps() || ty.scalar == Scalar::F32
}
fn bitset(ty: Num) -> bool {
    unsigned(ty) && ty.scalar.bits() >= 32
}

use Rule::*;

/// Where an operator's operands come from.
enum Operands {
    Any,
    Constants,
    /// This value, and the constant with these bits.
    Beside(Expr, u64),
}

/// The first this many rows of [`ARITHMETIC`] have one or two operands.
const ALGEBRAIC: usize = 30;

/// Rows of [`ARITHMETIC`] that undo one another, or merge.
const FAMILIES: [&[&str]; 6] = [
    &["$a * $b", "$a / $d", "-@a"],
    &["$a * $b", "$a / $d", "$a % $d", "$a << $s"],
    &["$a << $s", "$a >> $s", "$a & $b"],
    &["$a & $b", "$a | $b", "$a ^ $b", "~@a"],
    &["$a + $b", "$a - $b", "$a * $b", "-@a"],
    &["min(#a, #b)", "max(#a, #b)", "abs(#a)", "-@a", "saturate(#a)", "floor(#a)", "ceil(#a)", "frac(#a)"],
];

/// The first this many of [`FAMILIES`] have little for floats.
const INTEGER_FAMILIES: usize = 4;

#[rustfmt::skip]
pub(super) const ARITHMETIC: &[Operator] = &[
    op(24, "$a + $b", number, Sum),
    op(16, "$a - $b", number, Difference),
    op(20, "$a * $b", number, Product),
    op(12, "$a / $d", divisible, Widest),
    op(6, "$a % $d", unsigned, Widest),
    op(6, "$a % $d", divisible, Widest).needs(Features::NEGATIVE_REMAINDER),
    op(9, "$a & $b", integer, And),
    op(7, "$a | $b", integer, Bitwise),
    op(11, "$a ^ $b", integer, Bitwise),
    op(9, "$a << $s", integer, Wraps),
    op(9, "$a >> $s", integer, Widest),
    op(9, "-@a", number, Difference),
    op(4, "~@a", integer, Wraps),
    op(4, "min(#a, #b)", number, Widest),
    op(4, "max(#a, #b)", number, Widest),
    op(3, "abs(#a)", has_sign, Difference),
    op(1, "((#T)sign(#a))", has_sign, AtMost(1)),
    op(2, "floor(#a)", float, Round),
    op(2, "ceil(#a)", float, Round),
    op(2, "trunc(#a)", float, Round),
    op(2, "round(#a)", float, Round),
    op(4, "frac(#a)", float, AtMost(1)),
    op(3, "saturate(#a)", float, AtMost(1)),
    op(1, "step(#a, #b)", float, AtMost(1)),
    op(2, "countbits(#a)", uints, AtMost(32)),
    op(2, "((#T)countbits(#a))", sized, AtMost(64)),
    op(1, "reversebits(#a)", |ty| uints(ty) || sized(ty), Wraps),
    op(2, "firstbithigh(#a)", uints, Wraps),
    op(1, "firstbitlow(#a)", uints, Wraps),
    op(1, "((uint)firstbithigh(asint(#a)))", uint, Wraps).needs(Features::SIGNED),
    op(4, "(max(#a, #m) / $e)", wrapping_signed, Difference),
    op(3, "(($a & ~@n) % ($e & ~@n | (#T)1))", wrapping_signed, Widest),
    op(2, "(max(#a, #m) % $e)", wrapping_signed, Widest).needs(Features::NEGATIVE_REMAINDER),
    op(1, "((#T)firstbithigh(#a))", |ty| ty.scalar.wraps(), Wraps).needs(Features::NEW_MODELS),
    op(1, "((#T)firstbitlow(#a))", |ty| ty.scalar.wraps(), Wraps).needs(Features::NEW_MODELS),
    op(2, "(($a << $s) | ($b >> $s))", |ty| ty.scalar.wraps(), Wraps),
    op(1, "((#T)sign(#a))", |ty| unsigned(ty) && full(ty), AtMost(1)).needs(Features::NEW_MODELS),
    op(1, "((uint)pack_clamp_s8(unpack_s8s32((int8_t4_packed)@a) * 3))", uint, Wraps).since(6),
    op(1, "((uint)dot4add_i8packed(#a, #b, int(#c)))", uint, Wraps).since(4).needs(Features::PARTITIONS),
    op(2, "clamp(#a, min(#b, #c), max(#b, #c))", number, Widest),
    op(3, "mad(#a, #b, #c)", number, MultiplyAdd),
    op(4, "$a * $b + $c", number, MultiplyAdd),
    op(1, "((uint)pack_u8(unpack_u8u32((uint8_t4_packed)@a).yzwx))", uint, Wraps).since(6),
    op(1, "msad4(#a, uint2(#b, #c), (uint4)0u).y", uint, Wraps).needs(Features::NEW_MODELS),
    op(1, "dot4add_u8packed(#a, #b, #c)", uint, Wraps).since(4).needs(Features::PARTITIONS),
];

#[rustfmt::skip]
pub(super) const CROSS_LANE: &[Operator] = &[
    op(12, "WaveActiveSum(#a)", summable, SumOf(128)).wave(),
    op(8, "WavePrefixSum(#a)", summable, SumOf(128)).wave(),
    op(1, "WaveActiveProduct($a | (#T)1)", |ty| ty.scalar.wraps(), Wraps).wave(),
    op(1, "WavePrefixProduct($a | (#T)1)", bitset, Wraps).wave(),
    op(4, "WaveActiveMin(#a)", full, Widest).wave(),
    op(4, "WaveActiveMax(#a)", full, Widest).wave(),
    op(1, "WaveActiveBitAnd(#a)", bitset, Widest).wave(),
    op(2, "WaveActiveBitOr(#a)", bitset, Bitwise).wave(),
    op(3, "WaveActiveBitXor(#a)", bitset, Bitwise).wave(),
    op(8, "WaveReadLaneFirst(#a)", full, Widest).wave(),
    op(3, "WaveReadLaneAt(#a, WaveActiveMax(WaveGetLaneIndex()))", full, Widest).wave(),
    op(4, "WaveActiveCountBits(true)", uint, AtMost(128)).wave(),
    op(4, "WaveActiveCountBits(#?)", uint, AtMost(128)).wave(),
    op(4, "WavePrefixCountBits(#?)", uint, AtMost(127)).wave(),
    op(4, "WaveActiveBallot(#?).x", uint, Wraps).wave(),
    op(3, "WaveGetLaneIndex()", uint, AtMost(127)).wave(),
    // Its low bits, which are what most tests read, are zero at every wave size.
    op(1, "(WaveGetLaneCount() >> 2)", uint, AtMost(32)).wave(),
    op(3, "WaveMatch($u & 3u).x", uint, Wraps).wave().needs(Features::PARTITIONS),
    op(3, "WaveMultiPrefixSum(#a, WaveMatch($u & 1u))", bitset, Wraps).wave().needs(Features::PARTITIONS),
    op(1, "WaveMultiPrefixBitXor(#a, WaveMatch($u & 1u))", bitset, Wraps).wave().needs(Features::PARTITIONS),
    op(4, "WaveReadLaneAt(#a, WaveGetLaneIndex() ^ #q)", full, Widest).quad(Features::QUADS.union(Features::WAVES)),
    op(5, "QuadReadAcrossX(#a)", full, Widest).quad(Features::QUADS),
    op(5, "QuadReadAcrossY(#a)", full, Widest).quad(Features::QUADS),
    op(4, "QuadReadAcrossDiagonal(#a)", full, Widest).quad(Features::QUADS),
    op(4, "QuadReadLaneAt(#a, #q)", full, Widest).quad(Features::QUADS),
    op(6, "((uint)QuadAny(#?))", uint, AtMost(1)).quad(Features::QUADS).since(7),
    op(6, "((uint)QuadAll(#?))", uint, AtMost(1)).quad(Features::QUADS).since(7),
    op(16, "ddx_fine(#a)", float, SumOf(2)).quad(Features::DERIVATIVES),
    op(16, "ddy_fine(#a)", float, SumOf(2)).quad(Features::DERIVATIVES),
    op(8, "ddx_coarse(#a)", float, SumOf(2)).quad(Features::DERIVATIVES),
    op(3, "WaveActiveProduct(clamp(floor(#a), -(#T)1, (#T)1))", |ty| ty.scalar == Scalar::F32, AtMost(1)).wave(),
    op(1, "((#T)WaveActiveAllEqual(#a))", |ty| ty.scalar.wraps(), AtMost(1)).wave().needs(Features::NEW_MODELS),
    op(1, "WaveMultiPrefixCountBits(#?, WaveMatch($u & 1u))", uint, AtMost(127)).wave().needs(Features::PARTITIONS),
    op(8, "ddy_coarse(#a)", float, SumOf(2)).quad(Features::DERIVATIVES),
];

impl Generator<'_, '_> {
    /// Applies an operator of `table` that yields a `ty`, if one may stand here.
    pub(super) fn operate(&mut self, table: &[Operator], ty: Num, depth: u32) -> Option<Expr> {
        self.operate_on(table, ty, depth, &Operands::Any)
    }

    /// Any operator on constants alone, which the compiler will evaluate itself.
    pub(super) fn constant_expression(&mut self, ty: Num) -> Option<Expr> {
        self.operate_on(ARITHMETIC, ty, 0, &Operands::Constants)
    }

    /// A wave op, quad op or derivative of `value`.
    pub(super) fn across_lanes(&mut self, value: &Expr) -> Option<Expr> {
        self.operate_on(CROSS_LANE, value.ty, 0, &Operands::Beside(value.clone(), 1))
    }

    /// An operator that takes one or two operands, on `value` and a constant.
    pub(super) fn beside_constant(&mut self, value: Expr) -> Option<Expr> {
        let (ty, pattern) = (value.ty, self.choose.pattern(value.ty.scalar.bits()));
        self.operate_on(&ARITHMETIC[..ALGEBRAIC], ty, 0, &Operands::Beside(value, pattern))
    }

    /// A run-time value under a few operators, each with a constant that the next may merge or cancel.
    pub(super) fn chain(&mut self, ty: Num) -> Option<Expr> {
        let families = if ty.scalar.is_float() { &FAMILIES[INTEGER_FAMILIES..] } else { &FAMILIES };
        let family = self.choose.any(families).filter(|_| self.choose.percent(65));
        let is_kin = |op: &&Operator| family.is_none_or(|family| family.contains(&op.text));
        let table: Vec<Operator> = ARITHMETIC[..ALGEBRAIC].iter().filter(is_kin).copied().collect();
        let start = self.choose.percent(40).then(|| self.unknowable(ty)).flatten();
        let (mut value, mut pattern) =
            (start.unwrap_or_else(|| self.leaf(ty, 0)), u64::from(self.choose.between(2, 9)));
        for _ in 0..self.choose.between(2, 4) {
            if self.choose.percent(40) {
                pattern = self.choose.pattern(ty.scalar.bits());
            }
            value = self.operate_on(&table, ty, 0, &Operands::Beside(value, pattern))?;
        }
        Some(value)
    }

    fn operate_on(&mut self, table: &[Operator], ty: Num, depth: u32, source: &Operands) -> Option<Expr> {
        let weights = table.iter().enumerate().map(|(row, op)| {
            let usable = self.has(op.needs)
                && (op.accepts)(ty)
                && self.allows(op.effects)
                && self.target.model >= op.model
                && (ty.scalar.wraps() || op.rule.bound(ty.scalar.kind(), &[ty.scalar.small(); 3]).is_some());
            match source {
                _ if !usable => 0,
                Operands::Any => op.weight + (self.favourites >> row & 1) as u32 * 12,
                Operands::Constants => 1 + u32::from(op.rule == Round || op.rule == AtMost(1)),
                Operands::Beside(..) => op.weight.min(12),
            }
        });
        let weights: Vec<u32> = weights.collect();
        let op = table[self.choose.weighted(weights.into_iter())?];
        self.perform(op.effects)?;

        let count = ["a", "b", "c"].iter().take_while(|name| mentions(op.text, name)).count();
        let mut operands = match source {
            Operands::Any => self.operands(count, ty, depth),
            Operands::Constants => (0..count).map(|_| self.constant(ty)).collect(),
            Operands::Beside(value, pattern) => {
                let constant = self.resize(Expr::from_pattern(ty.scalar, *pattern), ty.width);
                let mut pair = vec![value.clone(), constant];
                pair.truncate(count);
                if self.choose.percent(25) {
                    pair.reverse();
                }
                pair
            }
        };
        let fixed = match source {
            Operands::Any => None,
            Operands::Constants => Some(self.choose.pattern(ty.scalar.bits())),
            Operands::Beside(_, pattern) => Some(*pattern),
        };
        let bound = |operands: &[Expr]| {
            op.rule.bound(ty.scalar.kind(), &operands.iter().map(|operand| operand.bound).collect::<Vec<_>>())
        };
        let must_fit =
            !ty.scalar.wraps() || (signed(ty) && op.rule.may_overflow() && !self.has(Features::SIGNED_OVERFLOW));
        if must_fit && !bound(&operands)?.fits(ty.scalar) {
            operands = operands.into_iter().map(|operand| self.fit(operand, ty.scalar.small())).collect();
        }
        let bound = bound(&operands).filter(|bound| bound.fits(ty.scalar));
        if must_fit && bound.is_none() {
            return None;
        }
        if let [first, second] = &mut operands[..]
            && op.text.starts_with("$a ")
            && first.ty.scalar.bits() == 32
            && self.choose.percent(50)
        {
            second.drop_literal_type();
        }
        let text = fill(op.text, |name| match name {
            'a'..='c' => operands[name as usize - 'a' as usize].clone(),
            'd' => match fixed {
                Some(pattern) => self.constant_divisor(ty.scalar, pattern),
                None => self.divisor(ty, depth),
            },
            's' => match fixed {
                Some(pattern) => self.constant_shift(ty.scalar, pattern),
                None => self.shift_count(ty, depth),
            },
            'e' => self.nonzero(ty),
            'm' | 'n' => Expr::from_pattern(ty.scalar, 1 << (ty.scalar.bits() - 1) | u64::from(name == 'm')).cast(ty),
            '?' => self.condition(depth),
            'u' => self.expr(UINT, depth),
            'q' => Expr::number(Scalar::U32, self.choose.below(4) as f64),
            _ => Expr::atom(ty.to_string(), ty),
        });
        Some(Expr { text, ty, bound: bound.unwrap_or(ty.scalar.resting()), binding: binding_of(op.text) })
    }

    /// Operands in the relations that algebraic rules look for: a constant beside a run-time value,
    /// or the same value twice.
    fn operands(&mut self, count: usize, ty: Num, depth: u32) -> Vec<Expr> {
        let mut operands: Vec<Expr> = Vec::new();
        for _ in 0..count {
            let operand = match (operands.first(), self.choose.below(20)) {
                (Some(_), 0..=7) | (None, 19) => self.constant(ty),
                (Some(first), 8) => first.clone(),
                (Some(_), 9..=14) => self.expr(ty, 0),
                _ => self.expr(ty, depth),
            };
            operands.push(operand);
        }
        if count > 1 && self.choose.percent(22) {
            operands.swap(0, 1);
        }
        operands
    }

    /// A value that is neither zero nor, if signed, minus one.
    pub(super) fn divisor(&mut self, ty: Num, depth: u32) -> Expr {
        if self.choose.percent(75)
            && let Some(at) = self.pick_var(Access::Read, |var| var.nonzero && var.ty == ty.into())
        {
            return Expr::atom(self.vars[at].name.clone(), ty);
        }
        if self.choose.percent(65) {
            return self.vector_of(ty, |g| {
                let pattern = g.choose.pattern(ty.scalar.bits());
                g.constant_divisor(ty.scalar, pattern)
            });
        }
        if unsigned(ty) && self.choose.percent(50) {
            return self.nonzero(ty);
        }
        let (value, number) = (self.expr(ty, depth).operand(), |value| Expr::number(ty.scalar, value));
        let text = match (signed(ty), self.choose.percent(30)) {
            (true, true) => format!("({value} & {}) - {}", number(7.0), number(9.0)),
            (false, true) => format!("{value} | {}", number(1.0)),
            _ => format!("({value} & {}) + {}", number(7.0), number(1.0)),
        };
        Expr::loose(text, ty)
    }

    /// Any value but zero.
    fn nonzero(&mut self, ty: Num) -> Expr {
        let value = if signed(ty) && self.choose.percent(25) { self.constant(ty) } else { self.expr(ty, 0) }.operand();
        Expr::loose(format!("{value} | ({ty})({value} == {})", Expr::number(ty.scalar, 0.0)), ty)
    }

    fn constant_divisor(&mut self, scalar: Scalar, pattern: u64) -> Expr {
        let divisor = Expr::from_pattern(scalar, pattern);
        let safe = divisor.bound.max > if scalar.kind() == Kind::Signed { 1.0 } else { 0.0 };
        if safe { divisor } else { Expr::from_pattern(scalar, self.choose.pick(&[3, 1, 2, 4])) }
    }

    fn masks_shifts(&self, scalar: Scalar) -> bool {
        self.has(Features::WILD_SHIFTS) && scalar.wraps()
    }

    fn constant_shift(&self, scalar: Scalar, pattern: u64) -> Expr {
        let limit = scalar.bits() * if self.masks_shifts(scalar) { 2 } else { 1 };
        Expr::number(scalar, (pattern % u64::from(limit)) as f64)
    }

    pub(super) fn shift_count(&mut self, ty: Num, depth: u32) -> Expr {
        let bits = ty.scalar.bits();
        if self.choose.percent(70) {
            let pattern = self.choose.pattern(bits);
            return self.constant_shift(ty.scalar, pattern);
        }
        let count = self.expr(ty, depth);
        let mask = Expr::number(ty.scalar, f64::from(bits - 1));
        if self.masks_shifts(ty.scalar) { count } else { Expr::loose(format!("{} & {mask}", count.operand()), ty) }
    }
}

fn mentions(template: &str, name: &str) -> bool {
    template.split(['$', '@', '#']).skip(1).any(|rest| rest.starts_with(name))
}

pub(super) fn binding_of(template: &str) -> Binding {
    match template.as_bytes()[0] {
        b'$' => Binding::Loose,
        b'-' | b'~' => Binding::Prefix,
        _ => Binding::Atom,
    }
}

/// `template` with each placeholder replaced by `operand` of its letter.
pub(super) fn fill(template: &str, mut operand: impl FnMut(char) -> Expr) -> String {
    let mut text = String::new();
    let mut chars = template.chars();
    while let Some(c) = chars.next() {
        let mut next = || operand(chars.next().expect("a letter follows each sigil"));
        match c {
            '$' => text += &next().operand(),
            '@' => text += &next().tight(),
            '#' => text += &next().text,
            _ => text.push(c),
        }
    }
    text
}
