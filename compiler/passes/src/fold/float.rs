//! Rules for floats. Most are identities over the reals, which `precise` forbids.

use wavecheck_ir::Op::{
    Ceil, FAbs, FAdd, FConvert, FDiv, FMax, FMin, FMul, FNeg, FRem, FSub, FTrunc, Floor, Mad, Round, Saturate,
};
use wavecheck_ir::{Marks, Op, Value};

use super::{Folder, Node, arithmetic};
use crate::Fault;

rules! {
    "float",
    special_constant: FAdd FSub FMul FDiv FRem;
    same_operands: FSub FMin FMax;
    merge_constants: FAdd FMul;
    reciprocal: FDiv;
    absorb_negation: FAdd FSub;
    trivial_mad: Mad;
    double_negation: FNeg;
    idempotent: FAbs Saturate Floor Ceil FTrunc Round;
    widen_and_narrow: FConvert;
}

impl Folder<'_, '_> {
    /// The value of a constant that is finite and no denormal.
    fn real(&self, value: Value) -> Option<f64> {
        arithmetic::ordinary(self.ty(value).scalar()?, self.bits(value)?).filter(|real| real.is_finite())
    }

    /// Whether signed zeros, infinities and NaNs need not be exact, in `n` and in the instruction that it stands for.
    fn may_ignore_specials(&self, n: &Node) -> bool {
        !(n.marks | self.e.b.marks).contains(Marks::PRECISE) || self.e.fault(Fault::FloatControlsIgnored)
    }

    /// As [`Folder::feeder`], where neither instruction is precise.
    fn fast_feeder(&mut self, n: &Node, operand: usize, ops: &[Op]) -> Option<Node> {
        self.feeder(n.args[operand], ops).filter(|inner| inner.is_fast() && n.is_fast())
    }

    /// A constant for a rule to introduce, if it stays far from overflow and underflow at 16 bits too where it must.
    fn safe_constant(&mut self, n: &Node, real: f64) -> Option<Value> {
        let narrow = n.scalar().bits() == 16 || n.marks.contains(Marks::RELAXED);
        let limit = if narrow { 1e3 } else { 1e18 };
        (1.0 / limit..limit).contains(&real.abs()).then(|| self.e.b.float(n.ty, real))
    }
}

/// `x + 0`, `x * 1`, `x * 0` and `x * -1`.
fn special_constant(f: &mut Folder, n: &Node) -> Option<Value> {
    let (x, constant) = (n.args[0], f.real(n.args[1])?);
    match n.op {
        _ if !f.may_ignore_specials(n) => None,
        FAdd | FSub if constant == 0.0 => Some(x),
        FMul | FDiv if constant == 1.0 => Some(x),
        FMul | FDiv if constant == -1.0 => Some(f.op(FNeg, &[x])),
        FMul if constant == 0.0 => Some(n.args[1]),
        FRem if constant == 1.0 && f.e.fault(Fault::ModOneFoldsToZero) => Some(f.splat(n.ty, 0)),
        _ => None,
    }
}

fn same_operands(f: &mut Folder, n: &Node) -> Option<Value> {
    (f.may_ignore_specials(n) && n.args[0] == n.args[1])
        .then(|| if n.op == FSub { f.splat(n.ty, 0) } else { n.args[0] })
}

/// `(x + a) + b` is `x + (a + b)`.
fn merge_constants(f: &mut Folder, n: &Node) -> Option<Value> {
    let b = f.real(n.args[1])?;
    let inner = f.fast_feeder(n, 0, &[n.op])?;
    let a = f.real(inner.args[1])?;
    let merged = f.safe_constant(n, if n.op == FAdd { a + b } else { a * b })?;
    Some(f.op(n.op, &[inner.args[0], merged]))
}

/// `x / a` is `x * (1 / a)`.
fn reciprocal(f: &mut Folder, n: &Node) -> Option<Value> {
    let divisor = f.real(n.args[1]).filter(|_| n.is_fast() && f.e.b.func.as_constant(n.args[0]).is_none())?;
    let factor = f.safe_constant(n, divisor.recip())?;
    Some(f.op(FMul, &[n.args[0], factor]))
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
fn absorb_negation(f: &mut Folder, n: &Node) -> Option<Value> {
    let y = f.fast_feeder(n, 1, &[FNeg])?.args[0];
    Some(f.op(if n.op == FAdd { FSub } else { FAdd }, &[n.args[0], y]))
}

/// A `mad` with a factor of 0 or 1, or an addend of 0, is a simpler op.
fn trivial_mad(f: &mut Folder, n: &Node) -> Option<Value> {
    let trivial = matches!(f.real(n.args[1]), Some(0.0 | 1.0)) || f.real(n.args[2]) == Some(0.0);
    (trivial && n.is_fast()).then(|| {
        let product = f.op(FMul, &n.args[..2]);
        f.op(FAdd, &[product, n.args[2]])
    })
}

fn double_negation(f: &mut Folder, n: &Node) -> Option<Value> {
    Some(f.fast_feeder(n, 0, &[FNeg])?.args[0])
}

/// `abs(abs(x))`, `floor(ceil(x))` and the like: the outer op has nothing left to do.
fn idempotent(f: &mut Folder, n: &Node) -> Option<Value> {
    let settled: &[Op] = match n.op {
        FAbs => &[FAbs, Saturate],
        Saturate => &[Saturate],
        _ => &[Floor, Ceil, FTrunc, Round],
    };
    f.fast_feeder(n, 0, settled).map(|_| n.args[0])
}

/// A float that is widened and narrowed again is itself.
fn widen_and_narrow(f: &mut Folder, n: &Node) -> Option<Value> {
    let wide = f.fast_feeder(n, 0, &[FConvert])?;
    (f.ty(wide.args[0]) == n.ty && wide.scalar().bits() > n.scalar().bits()).then(|| wide.args[0])
}
