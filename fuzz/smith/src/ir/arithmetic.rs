//! Operands, and the ops that the table describes well enough to build from their rows.

use wavecheck_ir::{
    Class, Constant, Imm, ImmKind, MapResult, Marks, Op, Props, Reduction, Scalar, ShaderFlags, Signature, Tolerance,
    Type, Value,
};

use super::{Generator, Known, Magnitude, Operands};
use crate::Features;

/// Ops that jump at some operands, so that a rounded operand would leave the result undecided.
const DISCONTINUOUS: [Op; 6] = [Op::Floor, Op::Ceil, Op::FTrunc, Op::Round, Op::Frac, Op::FRem];
/// The ops that algebraic rules are mostly about.
const COMMON: [Op; 11] =
    [Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::INeg, Op::Xor, Op::Shl, Op::LShr, Op::FAdd, Op::FSub, Op::FMul];
/// The ops whose folds rest on which bits a value can have.
const WIDTH_AND_RANGE: [Op; 8] = [Op::And, Op::And, Op::ULt, Op::LShr, Op::AShr, Op::Trunc, Op::ZExt, Op::SExt];
/// Ops that undo one another, or merge.
const FAMILIES: [&[Op]; 7] = [
    &WIDTH_AND_RANGE,
    &[Op::IMul, Op::SDiv, Op::UDiv, Op::INeg],
    &[Op::Shl, Op::And, Op::SDiv, Op::SDiv, Op::IMul, Op::IMul],
    &[Op::Shl, Op::LShr, Op::AShr, Op::And, Op::Or],
    &[Op::IAdd, Op::ISub, Op::IAdd, Op::ISub, Op::INeg, Op::Xor, Op::Not],
    &[Op::Trunc, Op::ZExt, Op::SExt],
    &[Op::URem, Op::UMin, Op::CountBits, Op::Xor, Op::And, Op::ULe, Op::ULt, Op::IEq, Op::ZExt, Op::Not],
];
/// The ops that keep a float at rest.
const EXACT_ON_FLOATS: [Op; 11] = {
    use Op::*;
    [FAbs, FAbs, FNeg, FNeg, Saturate, Floor, Ceil, FTrunc, Round, FMin, FMax]
};
const REDUCTIONS: [Reduction; 12] = {
    use Reduction::*;
    [IAdd, FAdd, SMin, SMax, UMin, UMax, FMin, FMax, IMul, And, Or, Xor]
};
/// The first this many of [`REDUCTIONS`] are all that AMD's extension has.
const AMD_REDUCTIONS: usize = 8;
/// A term of a sum may be as large as a product of two floats at rest.
const MAX_TERM: Magnitude = Magnitude { whole_bits: 10, fraction_bits: Some(4) };

/// The features that a program must have in order to use `op`.
pub(super) fn needs(op: Op) -> Features {
    let info = op.info();
    let flagged = |flag, features| if info.flags.contains(flag) { features } else { Features::empty() };
    let own = match op {
        Op::AmdReduce | Op::AmdPrefix | Op::AmdInclusivePrefix => Features::AMD_OPS,
        Op::AmdMbcnt => Features::AMD_OPS | Features::INT_64,
        Op::WaveMultiPrefix => Features::PARTITIONS,
        Op::QuadSwap | Op::QuadReadLane | Op::QuadReduce | Op::WaveReadLane => Features::QUADS,
        Op::SRem => Features::NEGATIVE_REMAINDER,
        Op::IsHelper => Features::GRAPHICS_STAGES | Features::DEMOTION,
        Op::F16BitsToF32 => Features::FLOATS,
        _ => Features::empty(),
    };
    own | flagged(ShaderFlags::WAVE_OPS, Features::WAVES)
        | flagged(ShaderFlags::USES_DERIVATIVES, Features::DERIVATIVES)
}

impl Generator<'_, '_> {
    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let mut scalars = Vec::new();
        self.module.types.for_each_leaf(ty, &mut |leaf| scalars.extend(leaf.scalar()));
        scalars.truncate(if ty.is_vector() && self.choose.percent(50) { 1 } else { usize::MAX });
        let bits = |scalar: Scalar| match scalar.is_float() {
            true => scalar.float_bits(self.choose.pick(&[1.0, 0.0, 2.0, -1.0, 0.5, -0.25, 3.0, 1.75, -6.5])),
            false => self.choose.pattern(scalar.bits().max(8)) & scalar.mask(),
        };
        let leaves: Vec<u64> = scalars.into_iter().map(bits).collect();
        self.func().constant(ty, Constant::from_leaves(&leaves))
    }

    /// A value of any type. Its floats are exact unless `may_round`.
    fn operand(&mut self, ty: Type, may_round: bool) -> Known {
        let usable = |known: &Known| may_round || known.magnitude.fraction_bits.is_some();
        let found = self.choose.percent(92).then(|| self.take(|known| known.ty == ty && usable(known))).flatten();
        found.unwrap_or_else(|| Known { value: self.derive(ty), ty, magnitude: Magnitude::RESTING, used: true })
    }

    /// A value that may be stored, passed or carried out of a construct.
    pub(super) fn resting(&mut self, ty: Type) -> Value {
        if self.module.types.as_pointer(ty).is_some() {
            return self.pointer(ty);
        }
        if self.choose.percent(15) {
            return self.constant(ty);
        }
        let known = self.operand(ty, false);
        self.narrow(known, Magnitude::RESTING).value
    }

    /// Makes a value of a type that nothing in scope has.
    pub(super) fn derive(&mut self, ty: Type) -> Value {
        let Type::Num(scalar, 1) = ty else {
            let members: Vec<Type> = (0..self.module.types.member_count(ty).unwrap_or(0))
                .filter_map(|index| self.module.types.member(ty, index))
                .collect();
            let parts: Vec<Value> = members.into_iter().map(|member| self.resting(member)).collect();
            return self.build().typed(Op::Construct, Imm::None, &parts, ty);
        };
        let spare = if self.state.operands == Operands::Any { self.checksum } else { self.build().i32(1) };
        let word = self.take(|known| known.ty == Type::I32).map_or(spare, |known| known.value);
        match scalar {
            Scalar::I32 => spare,
            Scalar::Bool => {
                let mask = self.choose.pick(&[1, 1, 2, 3]);
                let bit = self.with_constant(Op::And, word, mask);
                let test = self.choose.pick(&[Op::IEq, Op::INe]);
                self.with_constant(test, bit, 0)
            }
            Scalar::I64 => self.build().convert(Op::SExt, word, scalar),
            _ if scalar.is_int() => self.build().convert(Op::Trunc, word, scalar),
            _ => {
                let low = self.with_constant(Op::And, word, 15);
                let whole = self.build().convert(Op::UToF, low, scalar);
                // Roundings and signs do nothing to a whole number that is not negative.
                if self.choose.percent(60) { self.float_op(Op::FAdd, whole, -7.75) } else { whole }
            }
        }
    }

    fn float_op(&mut self, op: Op, value: Value, constant: f64) -> Value {
        let bits = self.ty(value).scalar().unwrap_or(Scalar::F32).float_bits(constant);
        self.with_constant(op, value, bits)
    }

    /// Brings a float back to rest, if it is beyond `limit`.
    fn narrow(&mut self, known: Known, limit: Magnitude) -> Known {
        let Known { mut value, mut magnitude, .. } = known;
        if !known.ty.is_float() {
            return known;
        }
        if magnitude.fraction_bits > limit.fraction_bits {
            let whole = self.build().convert(Op::FToS, value, Scalar::I32);
            value = self.build().convert(Op::SToF, whole, known.ty.scalar().unwrap_or(Scalar::F32));
            magnitude.fraction_bits = Some(0);
        }
        if magnitude.whole_bits > limit.whole_bits {
            let raised = self.float_op(Op::FMax, value, -16.0);
            value = self.float_op(Op::FMin, raised, 16.0);
            magnitude.whole_bits = Magnitude::RESTING.whole_bits;
        }
        Known { value, magnitude, ..known }
    }

    /// An `i32` that depends on the whole of an exact scalar.
    pub(super) fn word(&mut self, known: Known) -> Value {
        match known.ty.scalar().unwrap_or(Scalar::I32) {
            Scalar::I32 => known.value,
            Scalar::I64 => {
                let high = self.with_constant(Op::LShr, known.value, 29);
                let both = self.build().op(Op::Xor, &[known.value, high]);
                self.build().convert(Op::Trunc, both, Scalar::I32)
            }
            scalar if scalar.is_float() => {
                let scaled = self.float_op(Op::FMul, known.value, 4.0);
                self.build().convert(Op::FToS, scaled, Scalar::I32)
            }
            _ => self.build().convert(Op::ZExt, known.value, Scalar::I32),
        }
    }

    fn admits(&self, op: Op, cross_lane: bool) -> bool {
        let info = op.info();
        let needs_partners = info.props.contains(Props::CONVERGENT | Props::MAY_BE_UNDEFINED);
        let is_group_id = matches!(info.signature, Signature::Fixed([], _)) && op != Op::IsHelper;
        // Every group would write the same slots, and a half's rounding is the implementation's choice.
        let excluded = matches!(op, Op::GroupId | Op::GroupCount | Op::DispatchThreadId | Op::F32ToF16Bits)
            || matches!(op, Op::SpecConstant | Op::FullyMapped)
            // A query's number means nothing as data.
            || op == Op::NewQuery;
        info.signature != Signature::Own
            && !op.has(Props::WRITES | Props::TERMINATOR)
            && !excluded
            && info.flags.intersects(ShaderFlags::WAVE_OPS | ShaderFlags::USES_DERIVATIVES) == cross_lane
            && self.has(needs(op))
            && (self.state.converged || !needs_partners)
            && (self.module.entry.stage.has_groups() || !is_group_id)
    }

    pub(super) fn scalar_in(&mut self, class: Class) -> Option<Scalar> {
        (0..24).map(|_| self.any_scalar()).find(|&scalar| class.admits(scalar))
    }

    pub(super) fn any_op(&mut self, cross_lane: bool) -> Option<Op> {
        self.choose.any(&Op::ALL.iter().copied().filter(|&op| self.admits(op, cross_lane)).collect::<Vec<_>>())
    }

    /// Any op with a signature in the table, on operands made safe by its properties.
    pub(super) fn table_op(&mut self, cross_lane: bool) -> Option<()> {
        let common = !cross_lane && self.choose.percent(45);
        let op = if common { self.choose.pick(&COMMON) } else { self.any_op(cross_lane)? };
        let reduction = match op {
            Op::QuadReduce => self.choose.pick(&[Reduction::And, Reduction::Or]),
            _ if needs(op).contains(Features::AMD_OPS) => self.choose.pick(&REDUCTIONS[..AMD_REDUCTIONS]),
            Op::WavePrefix | Op::WaveMultiPrefix => {
                self.choose.pick(&[Reduction::IAdd, Reduction::FAdd, Reduction::IMul])
            }
            _ => self.choose.pick(&REDUCTIONS),
        };
        // The first lane of a scan gets the identity, which for these is infinite.
        (op != Op::AmdPrefix || !matches!(reduction, Reduction::FMin | Reduction::FMax)).then_some(())?;
        let (imm, class) = match op.info().imm {
            ImmKind::Reduction if op == Op::QuadReduce => (Imm::Reduction(reduction), Some(Class::Bool)),
            ImmKind::Reduction => (Imm::Reduction(reduction), Some(reduction.class())),
            ImmKind::Index => (Imm::Index(self.choose.between(1, 3)), None),
            _ => (Imm::None, None),
        };
        match op.info().signature {
            Signature::Map(arity, own, result) => self.map(op, imm, arity, class.unwrap_or(own), result),
            Signature::MapWith(own, _) => self.map(op, imm, 1, class.unwrap_or(own), MapResult::Same),
            Signature::Fixed(operands, results) => {
                let args: Vec<Value> = operands.iter().map(|&ty| self.resting(ty)).collect();
                let value = self.build().typed(op, imm, &args, *results.first()?);
                self.offer(value);
                Some(())
            }
            Signature::Own => None,
        }
    }

    /// The scalar types of the operands and the result of `op`, if this program has a pair that suits it.
    pub(super) fn scalars_for(&mut self, op: Op, class: Class, result: MapResult) -> Option<(Scalar, Scalar)> {
        let from = self.scalar_in(class)?;
        let to = self.result_for(op, from, result)?;
        let tolerant = matches!(op.info().tolerance, Tolerance::Within { .. });
        // Doubles have no transcendental functions.
        let basic = !tolerant || matches!(op, Op::FDiv | Op::Sqrt);
        ((from != Scalar::F64 || basic) && (!tolerant || self.has(Features::ROUNDING))).then_some((from, to))
    }

    fn result_for(&mut self, op: Op, from: Scalar, result: MapResult) -> Option<Scalar> {
        match result {
            MapResult::Same => Some(from),
            MapResult::Is(scalar) => Some(scalar),
            MapResult::Chosen(class) => (0..4).find_map(|_| {
                self.scalar_in(class).filter(|&to| match op {
                    Op::Trunc => to.bits() < from.bits(),
                    Op::ZExt | Op::SExt => to.bits() > from.bits(),
                    _ => to != from,
                })
            }),
        }
    }

    fn map(&mut self, op: Op, imm: Imm, arity: usize, class: Class, result: MapResult) -> Option<()> {
        let (from, to) = self.scalars_for(op, class, result)?;
        let tolerant = matches!(op.info().tolerance, Tolerance::Within { .. });
        let ty = Type::Num(from, if op == Op::QuadReduce { 1 } else { self.any_width() });
        let may_round = to.is_float() && !DISCONTINUOUS.contains(&op) && !op.has(Props::CONVERGENT);
        let is_sum = matches!(op, Op::FAdd | Op::FSub | Op::FNeg);
        let mut operands: Vec<Known> = Vec::new();
        for index in 0..arity {
            let known = match self.choose.percent(if index > 0 { 40 } else { 8 }) {
                true => Known { value: self.constant(ty), ty, magnitude: Magnitude::RESTING, used: true },
                false => self.operand(ty, may_round),
            };
            operands.push(self.narrow(known, if is_sum { MAX_TERM } else { Magnitude::RESTING }));
        }
        let mut args: Vec<Value> = operands.iter().map(|known| known.value).collect();
        self.make_safe(op, &mut args, to);
        let copies = if op.has(Props::FLOAT_MATH) && self.choose.percent(25) { 2 } else { 1 };

        let sum = |part: fn(&Known) -> Option<u32>| {
            operands
                .iter()
                .try_fold(0, |all, known| Some(if is_sum { part(known)?.max(all) } else { part(known)? + all }))
        };
        let lanes = if op.has(Props::CONVERGENT) { 4 } else { 0 };
        let mut magnitude = Magnitude {
            whole_bits: sum(|known| Some(known.magnitude.whole_bits))? + 1 + lanes,
            fraction_bits: sum(|known| known.magnitude.fraction_bits).filter(|_| !tolerant),
        };
        if !to.is_float() {
            magnitude = Magnitude::RESTING;
        }
        // Twins may differ in their marks alone.
        for _ in 0..copies {
            let value = self.build().typed(op, imm.clone(), &args, ty.with_scalar(to));
            let relaxed = magnitude.fraction_bits.is_none() && to == Scalar::F32 && self.has(Features::MIN_PRECISION);
            let mark = if relaxed { Marks::RELAXED } else { Marks::PRECISE };
            if to.is_float() && op.has(Props::FLOAT_MATH) && self.has(Features::PRECISE) && self.choose.percent(35) {
                self.build().mark(value, mark);
            }
            self.state.pool.push(Known { value, ty: ty.with_scalar(to), magnitude, used: false });
        }
        Some(())
    }

    /// Adjusts and completes the operands of `op`, so that its result is defined.
    pub(super) fn make_safe(&mut self, op: Op, args: &mut Vec<Value>, to: Scalar) {
        let (ty, info) = (self.ty(args[0]), op.info());
        let last = args.len() - 1;
        match op {
            Op::WaveReadLane => {
                let (lane, flip) = (self.build().op(Op::LaneIndex, &[]), self.choose.below(4) as u64);
                args.push(self.with_constant(Op::Xor, lane, flip));
            }
            Op::QuadReadLane => {
                let lane = self.choose.between(0, 3);
                args.push(self.build().i32(lane));
            }
            Op::WaveMultiPrefix => {
                let key = self.derive(Type::BOOL);
                args.push(self.build().op(Op::WaveMatch, &[key]));
            }
            Op::F16BitsToF32 => {
                let quarters = self.with_constant(Op::And, args[0], 0x300);
                args[0] = self.with_constant(Op::Or, quarters, 0x3c00);
            }
            Op::FToU => args[0] = self.build().op(Op::FAbs, &[args[0]]),
            _ if ty.is_int() && to.is_float() => args[0] = self.with_constant(Op::And, args[0], 15),
            // A divisor.
            _ if op.has(Props::MAY_TRAP) => {
                let mask = ty.scalar().map_or(0, Scalar::mask);
                if self.func().as_bits(args[last]).is_none_or(|bits| bits == 0 || bits == mask) {
                    let low = self.with_constant(Op::And, args[last], 0xff);
                    args[last] = self.with_constant(Op::Or, low, 1);
                }
            }
            // A shift count.
            _ if last == 1 && op.has(Props::MAY_BE_UNDEFINED) => {
                let mask = u64::from(to.bits() - 1);
                args[last] = match self.func().as_bits(args[last]) {
                    Some(count) => self.func().splat(ty, count & mask),
                    None => self.with_constant(Op::And, args[last], mask),
                };
            }
            // From a quarter to three quarters, which is inside the domain of each such function.
            _ if matches!(info.tolerance, Tolerance::Within { .. }) => {
                let raised = self.float_op(Op::FMax, args[last], 0.25);
                args[last] = self.float_op(Op::FMin, raised, 0.75);
            }
            _ => {}
        }
    }

    /// A few integer ops, each on the result of the one before and mostly a constant, so that every pair of them meets.
    pub(super) fn chain(&mut self) -> Option<()> {
        let scalar = self.scalar_in(Class::Int)?;
        let mut value = self.operand(Type::Num(scalar, 1), false).value;
        let (family, kin) = (self.choose.pick(&FAMILIES), self.choose.pick(&[3, 9, 9]));
        // Ops undo one another most often where they share an operand.
        let power = 1 << self.choose.between(1, 4);
        let shared = match self.choose.below(4) {
            0 => Some(self.resting(self.ty(value))),
            1 => Some(self.func().splat(Type::Num(scalar, 1), power)),
            _ => None,
        };
        for _ in 0..self.choose.between(2, 5) {
            let from = self.ty(value).scalar()?;
            let op = match self.choose.below(10) < kin {
                true => self.choose.pick(family),
                false => self.any_op(false)?,
            };
            let Signature::Map(arity, class, result) = op.info().signature else { continue };
            let Some(to) = self.result_for(op, from, result).filter(|to| class.admits(from) && !to.is_float()) else {
                continue;
            };
            let mut args = vec![value];
            let shared = shared.filter(|&shared| self.ty(shared) == self.ty(value));
            args.extend((1..arity).map(|_| shared.unwrap_or_else(|| self.constant(self.ty(value)))));
            if self.choose.percent(15) {
                args.reverse();
            }
            self.make_safe(op, &mut args, to);
            value = self.build().typed(op, Imm::None, &args, Type::Num(to, 1));
        }
        self.offer(value);
        Some(())
    }

    /// As [`Self::chain`], for the float ops that round nothing.
    pub(super) fn float_chain(&mut self) -> Option<()> {
        let ty = Type::Num(self.scalar_in(Class::Float)?, 1);
        let mut value = self.resting(ty);
        for _ in 0..self.choose.between(2, 3) {
            let op = self.choose.pick(&EXACT_ON_FLOATS);
            let Signature::Map(arity, ..) = op.info().signature else { continue };
            let other = if self.choose.percent(30) { value } else { self.constant(ty) };
            value = self.build().op(op, &[value, other][..arity]);
            if self.has(Features::PRECISE) && self.choose.percent(15) {
                self.build().mark(value, Marks::PRECISE);
            }
        }
        self.offer(value);
        Some(())
    }

    /// A run-time `i32` below `len`.
    pub(super) fn index_below(&mut self, len: u32) -> Value {
        let any = self.resting(Type::I32);
        self.with_constant(Op::URem, any, len.into())
    }

    /// `modf` or `frexp`, in the form with two results or the one with a pointer.
    pub(super) fn split_float(&mut self) -> Option<()> {
        self.has(Features::FLOATS).then_some(())?;
        let ty = Type::Num(Scalar::F32, self.any_width().min(4));
        let (mut value, frexp) = (self.resting(ty), self.choose.percent(40));
        let second = if frexp { ty.with_scalar(Scalar::I32) } else { ty };
        if frexp {
            value = self.float_op(Op::FMax, value, 0.25);
        }
        let first = if self.choose.percent(60) {
            let pointer_type = self.module.types.pointer(wavecheck_ir::Space::Local, second);
            let shared = match ty.is_vector() || self.choose.percent(40) {
                true => None,
                false if frexp => self.own_word(),
                false => self.own_float(value),
            };
            let pointer = shared.unwrap_or_else(|| self.pointer(pointer_type));
            self.build().op(if frexp { Op::FrexpStore } else { Op::ModfStore }, &[value, pointer])
        } else {
            let inst = self.build().inst(if frexp { Op::Frexp } else { Op::Modf }, Imm::None, &[value], &[ty, second]);
            let results = self.func()[inst].results.clone();
            self.offer(results[1]);
            results[0]
        };
        let magnitude = Magnitude { whole_bits: 0, fraction_bits: Some(7) };
        self.state.pool.push(Known { value: first, ty, magnitude, used: false });
        Some(())
    }
}
