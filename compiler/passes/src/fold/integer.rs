//! Rules for integers and booleans. A commutative op's constant is its second operand.

use wavecheck_ir::Op::{
    AShr, And, CountBits, IAdd, IEq, IMul, INe, INeg, ISub, LShr, Not, Or, SDiv, SExt, SLe, SLt, SMax, SMin, SRem,
    Select, Shl, Trunc, UDiv, ULe, ULt, UMax, UMin, URem, Xor, ZExt,
};
use wavecheck_ir::{Function, Imm, Marks, Op, Scalar, Value};

use super::{Folder, Node};
use crate::Fault;

rules! {
    "integer",
    special_constant: IAdd ISub IMul SDiv UDiv SRem URem And Or Xor Shl LShr AShr UMin UMax;
    same_operands: ISub And Or Xor SMin SMax UMin UMax IEq INe SLt SLe ULt ULe;
    merge_constants: IAdd IMul And Or Xor SMin SMax UMin UMax;
    subtract: ISub;
    add: IAdd;
    involution: INeg Not;
    negate_quotient: INeg;
    undo_division: IMul;
    undo_shift: Shl;
    power_of_two: IMul UDiv URem;
    merge_shifts: Shl LShr AShr;
    unmask_count: Shl LShr AShr;
    redundant_mask: And;
    invert_comparison: Not;
    compare_boolean: IEq INe;
    compare_range: ULt ULe;
    merge_casts: Trunc ZExt SExt;
}

/// `x + 0`, `x * 1`, `x & 0`, `x ^ ~0` and the like.
fn special_constant(f: &mut Folder, n: &Node) -> Option<Value> {
    let (x, constant, ones) = (n.args[0], f.bits(n.args[1])?, n.scalar().mask());
    match (n.op, constant) {
        (IAdd | ISub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (IMul | SDiv | UDiv, 1) => Some(x),
        (IMul | And | UMin, 0) | (SRem | URem, 1) => Some(f.splat(n.ty, 0)),
        _ if constant != ones => None,
        (And | UMin, _) => Some(x),
        (Or | UMax, _) => Some(n.args[1]),
        (Xor, _) => Some(f.op(Not, &[x])),
        (IMul, _) => Some(f.op(INeg, &[x])),
        _ => None,
    }
}

/// `x - x`, `x & x`, `x <= x` and the like.
fn same_operands(f: &mut Folder, n: &Node) -> Option<Value> {
    (n.args[0] == n.args[1]).then(|| match n.op {
        ISub | Xor | INe | SLt | ULt => f.splat(n.ty, 0),
        IEq | SLe | ULe => f.splat(n.ty, 1),
        _ => n.args[0],
    })
}

/// `(x + a) + b` is `x + (a + b)`.
fn merge_constants(f: &mut Folder, n: &Node) -> Option<Value> {
    f.bits(n.args[1])?;
    let inner = f.feeder(n.args[0], &[n.op]).filter(|inner| f.bits(inner.args[1]).is_some())?;
    // The merged constant of relaxed work need not fit in 16 bits.
    f.e.b.marks -= Marks::RELAXED;
    let merged = f.op(n.op, &[inner.args[1], n.args[1]]);
    Some(f.op(n.op, &[inner.args[0], merged]))
}

/// `0 - x`, `x - a`, `x - -y` and `(x + y) - y`.
fn subtract(f: &mut Folder, n: &Node) -> Option<Value> {
    let (x, y) = (n.args[0], n.args[1]);
    if f.bits(x) == Some(0) {
        return Some(f.op(INeg, &[y]));
    }
    if !n.marks.contains(Marks::RELAXED) && (f.bits(y).is_some() || f.feeder(y, &[INeg]).is_some()) {
        let negated = f.op(INeg, &[y]);
        return Some(f.op(IAdd, &[x, negated]));
    }
    let sum = f.feeder(x, &[IAdd])?;
    sum.args.iter().position(|&term| term == y).map(|index| sum.args[1 - index])
}

/// `(x - y) + y` is `x`.
fn add(f: &mut Folder, n: &Node) -> Option<Value> {
    (0..2)
        .find_map(|side| f.feeder(n.args[side], &[ISub]).filter(|it| it.args[1] == n.args[1 - side]))
        .map(|it| it.args[0])
}

fn involution(f: &mut Folder, n: &Node) -> Option<Value> {
    Some(f.feeder(n.args[0], &[n.op])?.args[0])
}

/// `-(x / a)` is `x / -a`, for a signed division.
fn negate_quotient(f: &mut Folder, n: &Node) -> Option<Value> {
    let divisions: &[Op] = if f.e.fault(Fault::NegatePushedIntoUdiv) { &[SDiv, UDiv] } else { &[SDiv] };
    let quotient = f.feeder(n.args[0], divisions)?;
    let divisor = f.bits(quotient.args[1]).filter(|&bits| bits > 1 && bits != 1 << (n.scalar().bits() - 1))?;
    let negated = f.splat(n.ty, divisor.wrapping_neg());
    Some(f.op(quotient.op, &[quotient.args[0], negated]))
}

/// `(x / a) * a` is `x`, where the division leaves no remainder.
fn undo_division(f: &mut Folder, n: &Node) -> Option<Value> {
    let divisor = f.bits(n.args[1])?;
    let x = f.feeder(n.args[0], &[SDiv, UDiv]).filter(|quotient| quotient.args[1] == n.args[1])?.args[0];
    let exact = divisor.is_power_of_two() && possible_bits(f.e.b.func, x, 0) & (divisor - 1) == 0;
    (exact || f.e.fault(Fault::IntDivMulCancelled)).then_some(x)
}

/// `(x >> a) << a`, which is `(x / 2^a) * 2^a`, clears the low bits of `x`.
fn undo_shift(f: &mut Folder, n: &Node) -> Option<Value> {
    let count = f.bits(n.args[1]).filter(|&it| it < n.scalar().bits().into() && !n.marks.contains(Marks::RELAXED))?;
    let x = f.feeder(n.args[0], &[LShr, AShr]).filter(|shift| shift.args[1] == n.args[1])?.args[0];
    let mask = f.splat(n.ty, u64::MAX << if f.e.fault(Fault::IntDivMulCancelled) { 0 } else { count });
    Some(f.op(And, &[x, mask]))
}

/// Multiplying or dividing by a power of two is a shift, and the remainder a mask.
fn power_of_two(f: &mut Folder, n: &Node) -> Option<Value> {
    let power = f.bits(n.args[1]).filter(|bits| bits.is_power_of_two() && !n.marks.contains(Marks::RELAXED))?;
    let (op, operand) = match n.op {
        IMul => (Shl, power.ilog2().into()),
        UDiv => (LShr, power.ilog2().into()),
        _ => (And, power - 1),
    };
    let operand = f.splat(n.ty, operand);
    Some(f.op(op, &[n.args[0], operand]))
}

/// `(x << a) << b` is `x << (a + b)`, or all shifted out.
fn merge_shifts(f: &mut Folder, n: &Node) -> Option<Value> {
    let width = u64::from(n.scalar().bits());
    let outer = f.bits(n.args[1]).filter(|&count| count < width && !n.marks.contains(Marks::RELAXED))?;
    let inner = f.feeder(n.args[0], &[n.op])?;
    let total = outer + f.bits(inner.args[1]).filter(|&count| count < width)?;
    if total >= width && n.op != AShr {
        return Some(f.splat(n.ty, 0));
    }
    let count = f.splat(n.ty, total.min(width - 1));
    Some(f.op(n.op, &[inner.args[0], count]))
}

/// HLSL masks a shift's count. The mask can go only if the count is in range without it.
fn unmask_count(f: &mut Folder, n: &Node) -> Option<Value> {
    let mask = u64::from(n.scalar().bits() - 1);
    let count = f.feeder(n.args[1], &[And]).filter(|masked| f.bits(masked.args[1]) == Some(mask))?.args[0];
    let in_range = possible_bits(f.e.b.func, count, 0) <= mask;
    (in_range || f.e.fault(Fault::OversizedShiftFoldsToUndef)).then(|| f.op(n.op, &[n.args[0], count]))
}

/// A mask that clears no bit that can be set, or every such bit.
fn redundant_mask(f: &mut Folder, n: &Node) -> Option<Value> {
    let mask = f.bits(n.args[1])?;
    let possible = possible_bits(f.e.b.func, n.args[0], 0);
    if possible & mask == 0 { Some(f.splat(n.ty, 0)) } else { (possible & !mask == 0).then_some(n.args[0]) }
}

/// `!(x < y)` is `y <= x`.
fn invert_comparison(f: &mut Folder, n: &Node) -> Option<Value> {
    let test = f.feeder(n.args[0], &[IEq, INe, SLt, SLe, ULt, ULe])?;
    let pairs = [(IEq, INe), (SLt, SLe), (ULt, ULe)];
    let (a, b) = pairs.into_iter().find(|&(a, b)| test.op == a || test.op == b)?;
    Some(f.build(if test.op == a { b } else { a }, Imm::None, &[test.args[1], test.args[0]], n.ty))
}

/// Comparing a boolean, or one of the two constants that it chooses, with a constant gives it or its negation.
fn compare_boolean(f: &mut Folder, n: &Node) -> Option<Value> {
    let (x, constant) = (n.args[0], f.bits(n.args[1])?);
    let (condition, if_true, if_false) = if f.ty(x) == n.ty {
        (x, 1, 0)
    } else {
        let choice = f.feeder(x, &[ZExt, Select]).filter(|choice| f.ty(choice.args[0]) == n.ty)?;
        match choice.args[..] {
            [condition, a, b] => (condition, f.bits(a)?, f.bits(b)?),
            _ => (choice.args[0], 1, 0),
        }
    };
    let holds = |bits: u64| (bits == constant) == (n.op == IEq);
    Some(match (holds(if_true), holds(if_false)) {
        (true, false) => condition,
        (false, true) => f.op(Not, &[condition]),
        (always, _) => f.splat(n.ty, always.into()),
    })
}

/// An unsigned comparison that the range of its operands decides.
fn compare_range(f: &mut Folder, n: &Node) -> Option<Value> {
    let (left, right) = (f.bits(n.args[0]), f.bits(n.args[1]));
    left.or(right)?;
    let [most_left, most_right] = [0, 1].map(|side| possible_bits(f.e.b.func, n.args[side], 0));
    let holds = |a: u64, b: u64| a < b || a == b && n.op == ULe;
    let (always, sometimes) = (holds(most_left, right.unwrap_or(0)), holds(left.unwrap_or(0), most_right));
    (always == sometimes).then(|| f.splat(n.ty, always.into()))
}

/// Two changes of width are one, or none, unless the first loses bits that the second would need.
fn merge_casts(f: &mut Folder, n: &Node) -> Option<Value> {
    let inner = f.feeder(n.args[0], &[Trunc, ZExt, SExt])?;
    let x = inner.args[0];
    let (from, to) = (f.ty(x).scalar()?.bits(), n.scalar().bits());
    let op = match (inner.op, n.op) {
        (Trunc, ZExt | SExt) | (SExt, ZExt) => return None,
        _ if from == to => return Some(x),
        _ if from > to => Trunc,
        (extension, _) => extension,
    };
    Some(f.build(op, Imm::None, &[x], n.ty))
}

/// The bits that can be set in any component of an integer.
fn possible_bits(function: &Function, value: Value, depth: u32) -> u64 {
    let ones = function.ty(value).scalar().map_or(u64::MAX, Scalar::mask);
    let Some(data) = function.def_inst(value).map(|inst| &function[inst]) else {
        return function.as_bits(value).unwrap_or(ones);
    };
    if depth == 4 || data.marks.contains(Marks::RELAXED) {
        return ones;
    }
    let of = |index: usize| possible_bits(function, data.args[index], depth + 1);
    let up_to = |bits: u64| u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0);
    let count = || function.as_bits(data.args[1]).filter(|&count| count < ones.count_ones().into());
    ones & match data.op {
        And => of(0) & of(1),
        Or | Xor => of(0) | of(1),
        Select => of(1) | of(2),
        ZExt | Trunc => of(0),
        Shl => count().map_or(ones, |count| of(0) << count),
        LShr => count().map_or(ones, |count| of(0) >> count),
        UMin => up_to(of(0).min(of(1))),
        URem => up_to(of(1).saturating_sub(1)),
        CountBits => 127,
        _ => ones,
    }
}
