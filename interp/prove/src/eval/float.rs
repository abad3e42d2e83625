//! Float ops. A precise one means what IEEE 754 says. One with any freedom is an uninterpreted function, so it equals
//! only itself.

use wavecheck_interp::engine::Latitude;
use wavecheck_ir::{Api, Denorm, Marks, Op, Precision, Props, Scalar, Tolerance, Type};
use wavecheck_oracle::Side;

use super::values::Site;
use super::{Machine, Step, Sym, Val};
use crate::term::{FALSE, Freedoms, Graph, Kind, Term, Terms, float_type, mask};

impl Graph {
    fn magnitude(&mut self, float: Term) -> Term {
        self.op_with(Kind::And, float, mask(self.width(float)) >> 1)
    }

    pub(crate) fn is_nan(&mut self, float: Term) -> Term {
        let magnitude = self.magnitude(float);
        self.exceeds(magnitude, float_type(self.width(float)).float_bits(f64::INFINITY))
    }

    /// The tests that look only at the bits.
    fn is_of_class(&mut self, op: Op, float: Term) -> Term {
        let infinity = float_type(self.width(float)).float_bits(f64::INFINITY);
        let magnitude = self.magnitude(float);
        let is_not_finite = self.exceeds(magnitude, infinity - 1);
        match op {
            Op::IsNan => self.is_nan(float),
            Op::IsInf => self.equals(magnitude, infinity),
            Op::IsFinite => self.not(is_not_finite),
            _ => {
                let is_large_enough = self.exceeds(magnitude, (1 << infinity.trailing_zeros()) - 1);
                self.and_not(is_large_enough, is_not_finite)
            }
        }
    }

    /// Whether a float has no value as an integer. A NaN has a greater magnitude than any number.
    fn is_out_of_range(&mut self, op: Op, float: Term, width: u32) -> Term {
        let scalar = float_type(self.width(float));
        let limit = 2f64.powi(width as i32 - i32::from(op == Op::FToS));
        let floor = if op == Op::FToS { limit } else { 0.0 };
        // The least magnitude that is too low: a whole step below the floor, or the next float if that is further.
        let too_low = scalar.float_bits(floor + 1.0).max(scalar.float_bits(floor) + 1);
        let too_low = too_low.min(scalar.float_bits(f64::INFINITY));
        let magnitude = self.magnitude(float);
        let is_negative = self.is_negative(float);
        let [low, high] = [too_low, scalar.float_bits(limit)].map(|bound| self.exceeds(magnitude, bound - 1));
        self.ite(is_negative, low, high)
    }
}

impl Machine<'_> {
    pub(super) fn is_root(&self, marks: Marks) -> bool {
        self.module.precision == Precision::Pending && marks.contains(Marks::PRECISE)
    }

    pub(super) fn note_root(&mut self, val: &Val, ty: Type) {
        if self.module.types.as_pointer(ty).is_none() {
            let roots = self.running().into_iter().flat_map(|lane| val.syms[lane..].iter().step_by(self.lanes));
            self.effects.roots.extend(Vec::from_iter(roots.map(|sym| sym.bits)));
        }
    }

    pub(super) fn freedoms(&mut self, site: &Site) -> Freedoms {
        let marks = site.data.marks;
        let mut is_precise = marks.contains(Marks::PRECISE);
        // What may feed a root is more than what does. That is safe in `before`, and in `after` if it keeps each root.
        if !is_precise && self.world.trusts_roots | (self.side == Side::Before) {
            is_precise = self.feeding.contains(&(site.frame.id, site.inst));
            self.effects.leans_on_roots |= is_precise;
        }
        let is_outside = self.has_latitude(Latitude::OUTSIDE_COMPILER);
        let may_ignore = !is_precise || is_outside && self.module.target.api == Api::Vulkan;
        let may_fuse = is_outside && (site.data.op == Op::Mad || marks.contains(Marks::FUSABLE));
        let mut freedoms = Freedoms::empty();
        freedoms.set(Freedoms::FAST, !is_precise);
        freedoms.set(Freedoms::OPEN, !is_precise || may_fuse);
        freedoms.set(Freedoms::RELAXED, marks.contains(Marks::RELAXED));
        freedoms.set(Freedoms::IGNORES_NAN, may_ignore && !marks.contains(Marks::KEEPS_NAN));
        freedoms.set(Freedoms::IGNORES_SIGN, may_ignore && !marks.contains(Marks::KEEPS_SIGN));
        freedoms
    }

    /// One term for one op. `before` may do anything that its freedoms allow, so it does what `after` has done.
    fn liberty(&mut self, op: Op, freedoms: Freedoms, width: u32, mut args: Terms) -> Term {
        if op == Op::FAdd && args[0] == args[1] {
            args[1] = self.g.constant(width, float_type(width).float_bits(2.0));
            return self.liberty(Op::FMul, freedoms, width, args);
        }
        if op.has(Props::COMMUTATIVE) && args[1] < args[0] {
            args.swap(0, 1);
        }
        let is_tolerant = matches!(op.info().tolerance, Tolerance::Within { .. }) || matches!(op, Op::Modf | Op::Frac);
        let own = if is_tolerant { freedoms | Freedoms::OPEN } else { freedoms };
        let taken = self.world.liberties.entry((op, width, args.clone())).or_default();
        if self.side == Side::After && !taken.contains(&own) {
            taken.push(own);
        }
        let allowed = taken.iter().copied().filter(|&theirs| own.contains(theirs));
        match allowed.max_by_key(|theirs| theirs.bits()) {
            Some(theirs) => self.g.make(Kind::Float(op, theirs), width, &args),
            None => self.rewritten(op, own, &args).unwrap_or_else(|| self.g.make(Kind::Float(op, own), width, &args)),
        }
    }

    /// What fast math lets an op become, where `after` has not kept it as it is.
    fn rewritten(&mut self, op: Op, freedoms: Freedoms, args: &[Term]) -> Option<Term> {
        self.identity(op, freedoms, args).or_else(|| {
            let width = self.g.width(args[0]);
            let divisor = args.get(1).filter(|_| op == Op::FDiv && freedoms.contains(Freedoms::FAST))?;
            let divisor = float_type(width).float_value(self.g.value(*divisor)?);
            let is_moderate = (1e-3..1e3).contains(&divisor.abs()) && self.g.value(args[0]).is_none();
            let factor = self.g.constant(width, float_type(width).float_bits(divisor.recip()));
            is_moderate.then(|| self.liberty(Op::FMul, freedoms, width, Terms::from_slice(&[args[0], factor])))
        })
    }

    /// The operand that an op may give unchanged: `x * 1` and the like.
    fn identity(&self, op: Op, freedoms: Freedoms, args: &[Term]) -> Option<Term> {
        let scalar = float_type(self.g.width(args[0]));
        let is = |at: usize, number: f64| self.g.value(args[at]).is_some_and(|bits| scalar.float_value(bits) == number);
        let kept = match op {
            Op::Copy => return Some(args[0]),
            Op::FMul => (0..2).find(|&at| is(1 - at, 1.0)),
            Op::FDiv => is(1, 1.0).then_some(0),
            Op::FAdd if freedoms.contains(Freedoms::IGNORES_SIGN) => (0..2).find(|&at| is(1 - at, 0.0)),
            Op::FSub if freedoms.contains(Freedoms::IGNORES_SIGN) => is(1, 0.0).then_some(0),
            _ => None,
        };
        kept.filter(|_| freedoms.contains(Freedoms::FAST)).map(|at| args[at])
    }

    fn flushed(&mut self, float: Term) -> Term {
        if self.module.target.denorm != Denorm::Flush || self.g.width(float) != 32 {
            return float;
        }
        let exponent = self.g.op_with(Kind::And, float, 0x7f80_0000);
        let is_tiny = self.g.equals(exponent, 0);
        let zero = self.g.op_with(Kind::And, float, 0x8000_0000);
        self.g.ite(is_tiny, zero, float)
    }

    fn float_bits(&mut self, op: Op, freedoms: Freedoms, to: Scalar, args: &[Term]) -> Term {
        let a = args[0];
        let takes_floats = !matches!(op, Op::SToF | Op::UToF);
        match op {
            Op::FNeg | Op::FAbs if freedoms.contains(Freedoms::RELAXED) => {
                let narrowed = self.float_bits(Op::Copy, freedoms, to, args);
                self.float_bits(op, Freedoms::empty(), to, &[narrowed])
            }
            Op::FNeg => self.g.op_with(Kind::Xor, a, 1 << (to.bits() - 1)),
            Op::FAbs => self.g.magnitude(a),
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal => self.g.is_of_class(op, a),
            Op::Mad => {
                let product = self.float_bits(Op::FMul, freedoms, to, &args[..2]);
                self.float_bits(Op::FAdd, freedoms, to, &[product, args[2]])
            }
            Op::FNe => {
                let equal = self.float_bits(Op::FEq, freedoms, to, args);
                self.g.not(equal)
            }
            Op::FOrderedNe => {
                let either_way = [[a, args[1]], [args[1], a]].map(|args| self.float_bits(Op::FLt, freedoms, to, &args));
                self.g.any(either_way)
            }
            Op::F16BitsToF32 => {
                let half = self.g.resize(a, 16);
                self.float_bits(Op::FConvert, freedoms & Freedoms::RELAXED, to, &[half])
            }
            _ => {
                let has_fast_math = op.has(Props::FLOAT_MATH);
                let freedoms = if has_fast_math { freedoms } else { freedoms & Freedoms::RELAXED };
                let args = args.iter().map(|&arg| if takes_floats { self.flushed(arg) } else { arg }).collect();
                let result = self.liberty(op, freedoms, to.bits(), args);
                if to.is_float() { self.flushed(result) } else { result }
            }
        }
    }

    pub(super) fn float(&mut self, op: Op, freedoms: Freedoms, to: Scalar, args: &[Sym]) -> Sym {
        let mut args = args.to_vec();
        if op == Op::F16BitsToF32 {
            args[0].undefined = self.g.resize(args[0].undefined, 16);
        }
        let bits = self.float_bits(op, freedoms, to, &Terms::from_iter(args.iter().map(|arg| arg.bits)));
        let result = self.g.derived(bits, &args);
        let is_outside = match op {
            Op::FToS | Op::FToU => self.g.is_out_of_range(op, args[0].bits, to.bits()),
            _ => FALSE,
        };
        self.g.spoil(result, is_outside)
    }

    pub(super) fn floats(&mut self, site: &Site, op: Op) -> Step<Val> {
        let freedoms = self.freedoms(site);
        let to = site.scalars()[1];
        let is_open_for_nan = matches!(op, Op::FMin | Op::FMax) && self.has_open_result(site.data.marks);
        self.build(site.result_type(), |m, leaf, lane| {
            let args = Vec::from_iter(site.args.iter().map(|arg| m.at(arg, leaf, lane)));
            let mut result = m.float(op, freedoms, to, &args);
            for arg in args.iter().filter(|_| is_open_for_nan) {
                let is_nan = m.g.is_nan(arg.bits);
                result = m.g.spoil(result, is_nan);
            }
            Ok(result)
        })
    }

    pub(super) fn dot(&mut self, site: &Site) -> Step<Val> {
        let freedoms = self.freedoms(site) | Freedoms::OPEN;
        let to = site.scalars()[1];
        self.build(site.result_type(), |m, _, lane| {
            let product = |m: &mut Self, leaf| {
                m.float(Op::FMul, freedoms, to, &[0, 1].map(|at| m.at(&site.args[at], leaf, lane)))
            };
            let mut sum = product(m, 0);
            for leaf in 1..m.leaf_count(&site.args[0]) {
                let next = product(m, leaf);
                sum = m.float(Op::FAdd, freedoms, to, &[sum, next]);
            }
            Ok(sum)
        })
    }
}
