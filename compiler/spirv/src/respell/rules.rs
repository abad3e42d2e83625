//! The spellings that replace one instruction at a time. [`super::formula`] says how a rule is read.
//!
//! The first rule of a spelling that fits an instruction replaces it. A later spelling sees what an earlier one wrote.

use rspirv::spirv::Capability as C;

use super::formula::{Rule, When};
use super::{Demand, Method, Spelling, spelling};

macro_rules! rules {
    ($($($when:ident)* $text:literal,)*) => {
        Method::Rules(&[$(Rule(When::empty()$(.union(When::$when))*, $text)),*])
    };
}

pub(super) fn each() -> impl Iterator<Item = &'static Rule> {
    ALL.iter().flat_map(|spelling| if let Method::Rules(rules) = spelling.method { rules } else { &[] })
}

#[rustfmt::skip]
pub(super) const ALL: &[Spelling] = &[
    spelling("commuted", Demand::Core, rules![
        "IAdd(a, b) -> IAdd(b, a)",
        "IMul(a, b) -> IMul(b, a)",
        "BitwiseAnd(a, b) -> BitwiseAnd(b, a)",
        "BitwiseOr(a, b) -> BitwiseOr(b, a)",
        "BitwiseXor(a, b) -> BitwiseXor(b, a)",
        "FAdd(a, b) -> FAdd(b, a)",
        "FMul(a, b) -> FMul(b, a)",
        "IEqual(a, b) -> IEqual(b, a)",
        "INotEqual(a, b) -> INotEqual(b, a)",
        "LogicalAnd(a, b) -> LogicalAnd(b, a)",
        "LogicalOr(a, b) -> LogicalOr(b, a)",
        "SMin(a, b) -> SMin(b, a)",
        "UMax(a, b) -> UMax(b, a)",
    ]),
    spelling("greater", Demand::Core, rules![
        "SLessThan(a, b) -> SGreaterThan(b, a)",
        "SLessThanEqual(a, b) -> SGreaterThanEqual(b, a)",
        "ULessThan(a, b) -> UGreaterThan(b, a)",
        "ULessThanEqual(a, b) -> UGreaterThanEqual(b, a)",
        "FOrdLessThan(a, b) -> FOrdGreaterThan(b, a)",
        "FOrdLessThanEqual(a, b) -> FOrdGreaterThanEqual(b, a)",
    ]),
    spelling("negated-tests", Demand::Core, rules![
        "SLessThan(a, b) -> LogicalNot(SGreaterThanEqual(a, b))",
        "SLessThanEqual(a, b) -> LogicalNot(SGreaterThan(a, b))",
        "ULessThan(a, b) -> LogicalNot(UGreaterThanEqual(a, b))",
        "ULessThanEqual(a, b) -> LogicalNot(UGreaterThan(a, b))",
        "IEqual(a, b) -> LogicalNot(INotEqual(a, b))",
        "INotEqual(a, b) -> LogicalNot(IEqual(a, b))",
    ]),
    spelling("unordered", Demand::Core, rules![
        "FOrdLessThan(a, b) -> LogicalNot(FUnordGreaterThanEqual(a, b))",
        "FOrdLessThanEqual(a, b) -> LogicalNot(FUnordGreaterThan(a, b))",
        "FOrdGreaterThan(a, b) -> LogicalNot(FUnordLessThanEqual(a, b))",
        "FOrdGreaterThanEqual(a, b) -> LogicalNot(FUnordLessThan(a, b))",
        "FOrdNotEqual(a, b) -> LogicalNot(FUnordEqual(a, b))",
        "FOrdEqual(a, b) -> LogicalAnd(FUnordEqual(a, b), FOrdLessThanEqual(a, b))",
        "FUnordNotEqual(a, b) -> LogicalOr(FOrdNotEqual(a, b), LogicalOr(IsNan(a), IsNan(b)))",
    ]),
    spelling("negated-constants", Demand::Core, rules![
        "IAdd(a, k) -> ISub(a, negated(k))",
        "ISub(a, k) -> IAdd(a, negated(k))",
        "IMul(a, k) -> SNegate(IMul(a, negated(k)))",
    ]),
    spelling("negations", Demand::Core, rules![
        "ISub(a, b) -> IAdd(a, SNegate(b))",
        "IAdd(a, b) -> ISub(a, SNegate(b))",
        "SNegate(a) -> ISub(0, a)",
        "Not(a) -> BitwiseXor(a, -1)",
        "FSub(a, b) -> FAdd(a, FNegate(b))",
        "FMul(a, b) -> FNegate(FMul(FNegate(a), b))",
        "FDiv(a, b) -> FDiv(FNegate(a), FNegate(b))",
        "FNegate(a) -> FMul(a, -1)",
    ]),
    spelling("complements", Demand::Core, rules![
        "BitwiseAnd(a, b) -> Not(BitwiseOr(Not(a), Not(b)))",
        "BitwiseXor(a, b) -> BitwiseAnd(BitwiseOr(a, b), Not(BitwiseAnd(a, b)))",
        "SNegate(a) -> IAdd(Not(a), 1)",
        "LogicalOr(a, b) -> LogicalNot(LogicalAnd(LogicalNot(a), LogicalNot(b)))",
        "LogicalNot(a) -> LogicalEqual(a, 0)",
        "LogicalNotEqual(a, b) -> LogicalEqual(a, LogicalNot(b))",
    ]),
    spelling("powers-of-two", Demand::Core, rules![
        "ShiftLeftLogical(a, k) -> IMul(a, power(k))",
        UNSIGNED "ShiftRightLogical(a, k) -> UDiv(a, power(k))",
        UNSIGNED "BitwiseAnd(a, k) -> UMod(a, power(ones(k)))",
        "IMul(a, k) -> ShiftLeftLogical(a, logarithm(k))",
    ]),
    spelling("bit-fields", Demand::Core, rules![
        BITS_32 "BitwiseAnd(a, k) -> BitFieldUExtract(a, 0:u32, ones:u32(k))",
        BITS_32 SCALAR CLOSED "ShiftRightLogical(a, b) -> BitFieldUExtract(a, b, ISub(32, b))",
        BITS_32 SCALAR "ShiftRightArithmetic(a, b) -> BitFieldSExtract(a, b, ISub(32, b))",
        BITS_32 SCALAR "ShiftLeftLogical(a, b) -> BitFieldInsert(0, a, b, ISub(32, b))",
        BITS_32 "BitwiseOr(a, b) -> BitFieldInsert(it, BitFieldSExtract(it, 5:u32, 9:u32), 5:u32, 9:u32)",
    ]),
    spelling("carries", Demand::Core, rules![
        UNSIGNED CLOSED "IAdd(a, b) -> CompositeExtract(IAddCarry:pair(a, b), #0)",
        UNSIGNED CLOSED "ISub(a, b) -> CompositeExtract(ISubBorrow:pair(a, b), #0)",
        UNSIGNED CLOSED "IMul(a, b) -> CompositeExtract(UMulExtended:pair(a, b), #0)",
        UNSIGNED "ULessThan(a, b) -> INotEqual(CompositeExtract:a(ISubBorrow:pair(a, b), #1), 0)",
        UNSIGNED "ULessThanEqual(a, b) -> IEqual(CompositeExtract:a(IAddCarry:pair(a, Not:a(b)), #1), 0)",
    ]),
    spelling("modulo", Demand::Core, rules![
        "SRem(a, b) -> SMod(a, b)",
        "UMod(a, b) -> ISub(a, IMul(UDiv(a, b), b))",
        "BitCount(a) -> SMod(it, 65:result)",
    ]),
    spelling("selects", Demand::Core, rules![
        "SMin(a, b) -> Select(SLessThan:tests(a, b), a, b)",
        "UMin(a, b) -> Select(ULessThan:tests(a, b), a, b)",
        "SMax(a, b) -> Select(SGreaterThan:tests(a, b), a, b)",
        "UMax(a, b) -> Select(UGreaterThan:tests(a, b), a, b)",
        "LogicalAnd(a, b) -> Select(a, b, 0)",
        "LogicalOr(a, b) -> Select(a, 1, b)",
        "Select(a, b, c) -> Select(LogicalNot:a(a), c, b)",
    ]),
    spelling("clamps", Demand::Core, rules![
        "SMin(a, b) -> SClamp(a, it, b)",
        "SMax(a, b) -> SClamp(a, b, it)",
        "UMin(a, b) -> UClamp(a, 0, b)",
        "UMax(a, b) -> UClamp(a, b, -1)",
        "SAbs(a) -> IMul(a, SSign(a))",
        FAST "NMin(NMax(a, b), c) -> FClamp(a, FMin(b, c), c)",
        FAST "NClamp(a, b, c) -> FClamp(a, b, c)",
        FAST "NMin(a, b) -> FMin(a, b)",
        FAST "NMax(a, b) -> FMax(a, b)",
    ]),
    spelling("steps", Demand::Rounding, rules![
        FAST "FAbs(a) -> FMul(a, FSign(a))",
        FAST "FOrdLessThan(a, b) -> FOrdEqual(Step:a(b, a), 0)",
        FAST "Floor(a) -> Round(FSub(a, Fract(a)))",
        FAST "Ceil(a) -> FNegate(Floor(FNegate(a)))",
        FAST "FMul(a, b) -> FMix(0, a, b)",
    ]),
    spelling("fused", Demand::Rounding, rules![
        FAST BITS_32 "FAdd(FMul(a, b), c) -> Fma(a, b, c)",
        FAST BITS_32 "FSub(c, FMul(a, b)) -> Fma(FNegate(a), b, c)",
        FAST BITS_32 "FAdd(a, b) -> Fma(a, 1, b)",
    ]),
    spelling("vector-products", Demand::Rounding, rules![
        FAST SCALAR "FMul(a, b) -> CompositeExtract(VectorTimesScalar:partx2(CompositeConstruct:partx2(b, a), b), #1)",
        FAST SCALAR "FAdd(a, b) -> Dot(CompositeConstruct:partx2(a, b), 1:partx2)",
        FAST SCALAR "FSub(a, b) -> Dot(CompositeConstruct:partx3(a, b, b), list:partx3(1, -1, 0))",
        FAST VECTOR "FNegate(a) -> VectorTimesScalar(a, -1:part)",
    ]),
    spelling("matrix-products", Demand::Rounding, rules![
        FAST SCALAR "FAdd(a, b) -> \
            CompositeExtract(MatrixTimesVector:partx2(CompositeConstruct:squarex2(CompositeConstruct:partx2(a, \
            0), CompositeConstruct:partx2(b, 1)), 1:partx2), #0)",
        FAST SCALAR "FSub(a, b) -> CompositeExtract(VectorTimesMatrix:partx2(list:partx2(1, -1), \
            CompositeConstruct:squarex2(CompositeConstruct:partx2(0, 1), CompositeConstruct:partx2(a, b))), \
            #1)",
        FAST SCALAR "FMul(a, b) -> \
            CompositeExtract(MatrixTimesScalar:squarex2(Transpose:squarex2(CompositeConstruct:squarex2(CompositeConstruct:partx2(1, \
            a), CompositeConstruct:partx2(0, b))), b), #1, #0)",
        FAST VECTOR "FMul(a, b) -> CompositeInsert(CompositeExtract:part(OuterProduct:square(a, b), #1, #1), it, #1)",
        FAST SCALAR "FNegate(a) -> \
            CompositeExtract(MatrixTimesMatrix:squarex2(CompositeConstruct:squarex2(CompositeConstruct:partx2(a, \
            1), CompositeConstruct:partx2(0, 2)), CompositeConstruct:squarex2(CompositeConstruct:partx2(0, \
            1), CompositeConstruct:partx2(-1, 0))), #1, #0)",
    ]),
    spelling("determinants", Demand::Rounding, rules![
        FAST SCALAR "FSub(a, b) -> Determinant(CompositeConstruct:squarex2(CompositeConstruct:partx2(a, b), \
            CompositeConstruct:partx2(1, 1)))",
        FAST SCALAR "FMul(a, b) -> CompositeExtract(Cross:partx3(CompositeConstruct:partx3(a, 0, 1), \
            CompositeConstruct:partx3(2, b, 0)), #2)",
        FAST SCALAR BITS_32 "FDiv(a, b) -> FMul(a, \
            CompositeExtract(MatrixInverse:squarex2(CompositeConstruct:squarex2(CompositeConstruct:partx2(b, \
            0), CompositeConstruct:partx2(2, 1))), #0, #0))",
    ]),
    spelling("geometry", Demand::Rounding, rules![
        FAST SCALAR BITS_32 "FAbs(FSub(a, b)) -> Distance(a, b)",
        FAST SCALAR BITS_32 "FAbs(a) -> Length(a)",
        FAST SCALAR BITS_32 "FNegate(a) -> Reflect(a, 1)",
        FAST SCALAR BITS_32 "FSub(a, b) -> FaceForward(Distance(a, b), FSub(b, a), 1)",
        FAST SCALAR BITS_32 "FDiv(a, b) -> FMul(it, Length(Normalize:partx2(CompositeConstruct:partx2(b, 1))))",
        FAST SCALAR BITS_32 "Sqrt(a) -> FMul(it, Length(Refract:partx2(list:partx2(0.6, -0.8), list:partx2(0, 1), \
            FDiv(1, FAdd(it, 1)))))",
    ]),
    spelling("logarithms", Demand::Rounding, rules![
        FAST BITS_32 "Exp2(FMul(b, Log2(a))) -> Pow(a, b)",
        FAST BITS_32 "Exp2(a) -> Exp(FMul(a, 0.6931471805599453))",
        FAST BITS_32 "Log2(a) -> FMul(Log(a), 1.4426950408889634)",
        FAST BITS_32 "Sqrt(a) -> Pow(a, 0.5)",
        FAST BITS_32 "FDiv(a, b) -> Ldexp(FDiv(a, FMul(b, 8)), 3:ints)",
        FAST BITS_32 "FRem(a, b) -> FMul(FSign(a), FMod(FAbs(a), FAbs(b)))",
    ]),
    spelling("angles", Demand::Rounding, rules![
        FAST BITS_32 "FDiv(a, b) -> FDiv(Radians(Degrees(a)), b)",
        FAST BITS_32 "Sin(a) -> Sinh(Asinh(it))",
        FAST BITS_32 "Cos(a) -> FMul(Tanh(Atanh(FMul(it, 0.5))), 2)",
        FAST BITS_32 "Exp2(a) -> FSub(Cosh(Acosh(FAdd(it, 2))), 2)",
        FAST BITS_32 "Sqrt(a) -> FMul(it, FAdd(SmoothStep(0, 4, it), SmoothStep(0, 4, FSub(4, it))))",
    ]),
    spelling("packing", Demand::Rounding, rules![
        SCALAR BITS_32 CLOSED "BitwiseXor(a, b) -> PackUnorm4x8(UnpackUnorm4x8:f32x4(it))",
        SCALAR BITS_32 CLOSED "BitwiseOr(a, b) -> BitwiseOr(PackSnorm4x8(UnpackSnorm4x8:f32x4(BitwiseAnd(it, \
            2139062143))), BitwiseAnd(it, Not(2139062143)))",
        SCALAR BITS_32 CLOSED "ISub(a, b) -> PackUnorm2x16(UnpackUnorm2x16:f32x2(it))",
        SCALAR BITS_32 CLOSED "ShiftRightLogical(a, b) -> \
            BitwiseOr(PackSnorm2x16(UnpackSnorm2x16:f32x2(BitwiseAnd(it, 2147450879))), \
            BitwiseAnd(it, Not(2147450879)))",
        FAST BITS_32 "FSign(a) -> QuantizeToF16(it)",
        FAST BITS_32 "Step(a, b) -> QuantizeToF16(it)",
        FAST BITS_32 "Fract(a) -> FSub(it, QuantizeToF16(Floor(it)))",
        SCALAR DOUBLE "FAdd(a, b) -> PackDouble2x32(UnpackDouble2x32:u32x2(it))",
    ]),
    spelling("copies", Demand::Core, rules![
        "IAdd(a, b) -> CopyObject(it)",
        "FMul(a, b) -> CopyObject(it)",
        "CompositeConstruct(..) -> CopyObject(it)",
        "Select(a, b, c) -> Select(CopyObject:a(a), CopyObject(b), c)",
        OWN "Store(a, b) -> Store(a, CopyObject:b(b))",
        "ReturnValue(a) -> ReturnValue(CopyObject:a(a))",
    ]),
    spelling("copied-pointers", Demand::Core, rules![
        OWN "Load(a) -> Load(CopyObject:a(a))",
        UNSIGNED "ConvertUToPtr(a) -> ConvertUToPtr(ConvertPtrToU:a(it))",
        OWN "Store(a, b) -> Store(AccessChain:a(a), b)",
    ]),
    spelling("whole-variables", Demand::Core, rules![
        OWN "Load(AccessChain(a, k)) -> CompositeExtract(Load:pointee(a), literal(k))",
        OWN "Load(AccessChain(a, k, l)) -> CompositeExtract(Load:pointee(a), literal(k), literal(l))",
        OWN "Store(AccessChain(a, k), b) -> Store(a, CompositeInsert:pointee(b, Load:pointee(a), literal(k)))",
        OWN "Store(AccessChain(a, k, l), b) -> Store(a, CompositeInsert:pointee(b, Load:pointee(a), literal(k), \
            literal(l)))",
    ]),
    spelling("in-bounds", Demand::Core, rules![
        "AccessChain(a, ..) -> InBoundsAccessChain(a, ..)",
    ]),
    spelling("memory-operands", Demand::Core, rules![
        OWN "Load(a) -> Load(a, #0)",
        "Store(a, b) -> Store(a, b, #2, #1)",
        "CopyMemory(a, b) -> CopyMemory(a, b, #4)",
    ]),
    spelling("atomic-accesses", Demand::Core, rules![
        SHARED_WORD "Load(a) -> AtomicLoad(a, 2:u32, 0:u32)",
        SHARED_WORD "Store(a, b) -> AtomicStore(a, 2:u32, 0:u32, b)",
    ]),
    spelling("atomic-steps", Demand::Core, rules![
        "AtomicIAdd(p, s, m, 1) -> AtomicIIncrement(p, s, m)",
        "AtomicIAdd(p, s, m, -1) -> AtomicIDecrement(p, s, m)",
        "AtomicISub(p, s, m, 1) -> AtomicIDecrement(p, s, m)",
        "AtomicIAdd(p, s, m, a) -> AtomicISub(p, s, m, SNegate(a))",
    ]),
    spelling("inserts", Demand::Core, rules![
        MEMBERWISE "CompositeConstruct(a, b) -> CompositeInsert(b, CompositeInsert(a, Undef(), #0), #1)",
        MEMBERWISE "CompositeConstruct(a, b, c) -> CompositeInsert(a, CompositeInsert(c, CompositeInsert(b, Undef(), \
            #1), #2), #0)",
        MEMBERWISE "CompositeConstruct(a, b, c, d) -> CompositeInsert(d, CompositeConstruct(a, b, c, Undef:d()), #3)",
    ]),
    spelling("deep-indices", Demand::Core, rules![
        "CompositeExtract(CompositeExtract(a, i), j) -> CompositeExtract(a, i, j)",
        "CompositeExtract(CompositeExtract(a, i, j), k) -> CompositeExtract(a, i, j, k)",
    ]),
    spelling("shuffles", Demand::Core, rules![
        VECTOR "CompositeExtract(a, i) -> CompositeExtract(VectorShuffle:partx3(a, a, #4294967295, #0, i), #2)",
        VECTOR "VectorShuffle(a, a, i, j) -> VectorShuffle(VectorShuffle:partx3(a, a, j, #4294967295, i), Undef:a(), \
            #2, #0)",
        SCALAR MEMBERWISE OF_VECTOR "CompositeConstruct(a, b) -> VectorShuffle(CompositeConstruct(b, b), \
            CompositeConstruct(b, a), #3, #0)",
        SCALAR MEMBERWISE OF_VECTOR "CompositeConstruct(a, b, c) -> CompositeConstruct(CompositeConstruct:partx2(a, \
            b), c)",
        SCALAR MEMBERWISE OF_VECTOR "CompositeConstruct(a, b, c, d) -> VectorShuffle(CompositeConstruct:partx2(c, a), \
            CompositeConstruct:partx3(d, a, b), #1, #4, #0, #2)",
    ]),
    spelling("dynamic-components", Demand::Core, rules![
        VECTOR "CompositeExtract(a, i) -> VectorExtractDynamic(a, constant:u32(i))",
        VECTOR "CompositeInsert(b, a, i) -> VectorInsertDynamic(a, b, constant:i32(i))",
    ]),
    spelling("vectorised", Demand::Core, rules![
        SCALAR CLOSED "IMul(a, b) -> CompositeExtract(IMul:partx2(CompositeConstruct:partx2(b, a), \
            CompositeConstruct:partx2(b, b)), #1)",
        SCALAR CLOSED "ISub(a, b) -> CompositeExtract(ISub:partx2(CompositeConstruct:partx2(b, a), \
            CompositeConstruct:partx2(b, b)), #1)",
        SCALAR CLOSED "BitwiseXor(a, b) -> CompositeExtract(BitwiseXor:partx2(CompositeConstruct:partx2(b, a), \
            CompositeConstruct:partx2(b, b)), #1)",
        SCALAR CLOSED "FAdd(a, b) -> CompositeExtract(FAdd:partx2(CompositeConstruct:partx2(b, a), \
            CompositeConstruct:partx2(b, b)), #1)",
        SCALAR "LogicalAnd(a, b) -> All(CompositeConstruct:partx2(a, b))",
        SCALAR "LogicalOr(a, b) -> Any(CompositeConstruct:partx3(a, 0, b))",
    ]),
    spelling("negated-branches", Demand::Core, rules![
        "BranchConditional(a, t, f) -> BranchConditional(LogicalNot:a(a), f, t)",
    ]),
    spelling("branch-weights", Demand::Core, rules![
        "BranchConditional(a, t, f) -> BranchConditional(a, t, f, #3, #1)",
    ]),
    spelling("loop-controls", Demand::Core, rules![
        SINCE_1_4 "LoopMerge(m, c, #0) -> LoopMerge(m, c, #384, #1, #2)",
        SINCE_1_4 "LoopMerge(m, c, #1) -> LoopMerge(m, c, #65, #1)",
    ]),
    spelling("terminate", Demand::Core, rules![
        SINCE_1_6 "Kill() -> TerminateInvocation()",
    ]),
    spelling("ballots", Demand::Core, rules![
        "GroupNonUniformElect(s) -> IEqual(GroupNonUniformBallotBitCount:u32(s, #2, GroupNonUniformBallot:u32x4(s, \
            1:bool)), 0:u32)",
        "GroupNonUniformAny(s, a) -> INotEqual(GroupNonUniformBallotBitCount:u32(s, #0, \
            GroupNonUniformBallot:u32x4(s, a)), 0:u32)",
        "GroupNonUniformAll(s, a) -> GroupNonUniformBallotBitExtract(s, GroupNonUniformBallot:u32x4(s, it), \
            GroupNonUniformBallotFindMSB:u32(s, GroupNonUniformBallot:u32x4(s, 1:bool)))",
        "GroupNonUniformBallot(s, a) -> GroupNonUniformBallot(s, GroupNonUniformInverseBallot:bool(s, it))",
        SINCE_1_5 "GroupNonUniformBroadcastFirst(s, a) -> GroupNonUniformBroadcast(s, a, \
            GroupNonUniformBallotFindLSB:u32(s, GroupNonUniformBallot:u32x4(s, 1:bool)))",
    ]).with(&[C::GroupNonUniformBallot]),
    spelling("scans", Demand::Core, rules![
        "GroupNonUniformIAdd(s, #2, a) -> ISub(GroupNonUniformIAdd(s, #1, a), a)",
        "GroupNonUniformUMax(s, #0, a) -> GroupNonUniformUMax(s, #0, GroupNonUniformUMax(s, #1, a))",
        "GroupNonUniformAny(s, a) -> GroupNonUniformLogicalOr(s, #0, a)",
        "GroupNonUniformAll(s, a) -> GroupNonUniformLogicalAnd(s, #0, a)",
        "GroupNonUniformElect(s) -> LogicalNotEqual(GroupNonUniformLogicalXor(s, #1, it), \
            GroupNonUniformLogicalXor(s, #2, it))",
    ]).with(&[C::GroupNonUniformArithmetic]),
    spelling("lane-shuffles", Demand::Core, rules![
        NO_HELPERS "GroupNonUniformQuadSwap(s, a, k) -> GroupNonUniformShuffleXor(s, a, next:u32(k))",
        "GroupNonUniformShuffle(s, a, b) -> GroupNonUniformShuffleUp(s, GroupNonUniformShuffleDown(s, it, 0:u32), \
            0:u32)",
    ]).with(&[C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative]),
    spelling("clusters", Demand::Extension, rules![
        "GroupNonUniformUMin(s, #0, a) -> GroupNonUniformUMin(s, #0, GroupNonUniformUMin(s, #3, a, 4:u32))",
        "GroupNonUniformSMax(s, #0, a) -> GroupNonUniformSMax(s, #0, GroupNonUniformSMax(s, #3, a, 4:u32))",
        "GroupNonUniformBitwiseOr(s, #0, a) -> GroupNonUniformBitwiseOr(s, #0, GroupNonUniformBitwiseOr(s, #3, a, \
            4:u32))",
    ]).with(&[C::GroupNonUniformClustered]),
    spelling("rotations", Demand::Extension, rules![
        NO_HELPERS "GroupNonUniformQuadSwap(s, a, 1) -> GroupNonUniformRotateKHR(s, a, 2:u32, 4:u32)",
    ]).with(&[C::GroupNonUniformRotateKHR]).needing(&["SPV_KHR_subgroup_rotate"]),
    spelling("quad-votes", Demand::Extension, rules![
        "LogicalAnd(LogicalAnd(a, GroupNonUniformQuadSwap(s, a, 0)), GroupNonUniformQuadSwap(s, b, 1)) -> \
            GroupNonUniformQuadAllKHR(a)",
        "LogicalOr(LogicalOr(a, GroupNonUniformQuadSwap(s, a, 0)), GroupNonUniformQuadSwap(s, b, 1)) -> \
            GroupNonUniformQuadAnyKHR(a)",
    ]).with(&[C::QuadControlKHR]).needing(&["SPV_KHR_quad_control"]),
    spelling("first-ballots", Demand::Extension, rules![
        "GroupNonUniformBallot(s, a) -> SubgroupBallotKHR(a)",
        SCALAR BITS_32 "GroupNonUniformBroadcastFirst(s, a) -> \
            SubgroupReadInvocationKHR(SubgroupFirstInvocationKHR(a), \
            SubgroupFirstInvocationKHR:u32(GroupNonUniformBallotFindLSB:u32(s, \
            GroupNonUniformBallot:u32x4(s, 1:bool))))",
    ]).with(&[C::SubgroupBallotKHR]).needing(&["SPV_KHR_shader_ballot"]),
    spelling("first-votes", Demand::Extension, rules![
        "GroupNonUniformAll(s, a) -> SubgroupAllKHR(a)",
        "GroupNonUniformAny(s, a) -> LogicalOr(a, LogicalNot(SubgroupAllEqualKHR(a)))",
        "GroupNonUniformElect(s) -> LogicalAnd(it, SubgroupAnyKHR(it))",
    ]).with(&[C::SubgroupVoteKHR]).needing(&["SPV_KHR_subgroup_vote"]),
    spelling("amd-swizzles", Demand::Extension, rules![
        BITS_32 NO_HELPERS "GroupNonUniformQuadSwap(s, a, 0) -> SwizzleInvocationsAMD(a, list:u32x4(1:u32, 0:u32, 3:u32, 2:u32))",
        BITS_32 NO_HELPERS "GroupNonUniformQuadSwap(s, a, k) -> SwizzleInvocationsMaskedAMD(a, list:u32x3(31:u32, 0:u32, \
            next:u32(k)))",
    ]).needing(&["SPV_AMD_shader_ballot"]),
    spelling("amd-three-way", Demand::Extension, rules![
        "SMin(a, b) -> SMid3AMD(a, b, SMin3AMD(b, a, b))",
        "SMax(a, b) -> SMax3AMD(a, a, b)",
        "UMin(a, b) -> UMid3AMD(a, b, UMin3AMD(b, a, b))",
        "UMax(a, b) -> UMax3AMD(a, a, b)",
        FAST "NMin(a, b) -> FMid3AMD(a, b, FMin3AMD(b, a, b))",
        FAST "NMax(a, b) -> FMax3AMD(a, a, b)",
    ]).needing(&["SPV_AMD_shader_trinary_minmax"]),
    spelling("integer-dots", Demand::Extension, rules![
        SINCE_1_6 SCALAR UNSIGNED CLOSED "IMul(a, b) -> UDot(CompositeConstruct:partx2(a, b), \
            CompositeConstruct:partx2(b, 0))",
        SINCE_1_6 SCALAR CLOSED "ISub(a, b) -> SDot(CompositeConstruct:partx2(a, b), list:partx2(1, -1))",
        SINCE_1_6 SCALAR UNSIGNED CLOSED "BitwiseXor(a, b) -> SUDot(CompositeConstruct:partx2(it, a), list:partx2(1, \
            0))",
    ]).with(&[C::DotProduct, C::DotProductInputAll]),
    spelling("true-fma", Demand::Extension, rules![
        FAST "Fma(a, b, c) -> FmaKHR(a, b, c)",
    ]).with(&[C::FMAKHR]).needing(&["SPV_KHR_fma"]),
    spelling("expectations", Demand::Extension, rules![
        "BranchConditional(a, t, f) -> BranchConditional(ExpectKHR:a(a, 1), t, f)",
    ]).with(&[C::ExpectAssumeKHR]).needing(&["SPV_KHR_expect_assume"]),
    spelling("replicated-values", Demand::Extension, rules![
        OF_VECTOR MEMBERWISE "CompositeConstruct(a, a) -> CompositeConstructReplicateEXT(a)",
        OF_VECTOR MEMBERWISE "CompositeConstruct(a, a, a) -> CompositeConstructReplicateEXT(a)",
        OF_VECTOR MEMBERWISE "CompositeConstruct(a, a, a, a) -> CompositeConstructReplicateEXT(a)",
    ]).with(&[C::ReplicatedCompositesEXT]).needing(&["SPV_EXT_replicated_composites"]),
    spelling("plain-derivatives", Demand::Rounding, rules![
        FAST "DPdxCoarse(a) -> FAdd(it, FAdd(DPdy(it), FwidthFine(it)))",
        FAST "DPdyCoarse(a) -> FAdd(it, FAdd(DPdx(it), FAdd(Fwidth(it), FwidthCoarse(it))))",
    ]),
    spelling("projections", Demand::Rounding, rules![
        PLANAR "ImageSampleImplicitLod(a, c, ..) -> ImageSampleProjImplicitLod(a, CompositeConstruct:f32x3(c, 1:f32), \
            ..)",
        PLANAR "ImageSampleExplicitLod(a, c, ..) -> ImageSampleProjExplicitLod(a, CompositeConstruct:f32x3(c, 1:f32), \
            ..)",
        PLANAR "ImageSampleDrefImplicitLod(a, c, ..) -> ImageSampleProjDrefImplicitLod(a, CompositeConstruct:f32x3(c, \
            1:f32), ..)",
        PLANAR "ImageSampleDrefExplicitLod(a, c, ..) -> ImageSampleProjDrefExplicitLod(a, CompositeConstruct:f32x3(c, \
            1:f32), ..)",
    ]),
    spelling("image-operands", Demand::Core, rules![
        PLANAR "ImageFetch(a, c, #2, l) -> ImageFetch(a, ISub:c(c, 1:c), #10, l, 1:i32x2)",
        PLANAR "ImageGather(a, c, k, #8, o) -> ImageGather(a, c, k, #16, o)",
        PLANAR "ImageGather(a, c, k) -> ImageGather(a, c, k, #32, list:offsets(list:i32x2(0:i32, 1:i32), 1:i32x2, \
            list:i32x2(1:i32, 0:i32), 0:i32x2))",
        "SampledImage(a, s) -> SampledImage(Image:a(it), s)",
    ]).with(&[C::ImageGatherExtended]),
    spelling("sparse", Demand::Extension, rules![
        PLANAR "ImageSampleImplicitLod(a, ..) -> CompositeExtract(ImageSparseSampleImplicitLod:sparse(a, ..), #1)",
        PLANAR "ImageSampleExplicitLod(a, ..) -> CompositeExtract(ImageSparseSampleExplicitLod:sparse(a, ..), #1)",
        PLANAR "ImageSampleDrefImplicitLod(a, ..) -> CompositeExtract(ImageSparseSampleDrefImplicitLod:sparse(a, ..), \
            #1)",
        PLANAR "ImageSampleDrefExplicitLod(a, ..) -> CompositeExtract(ImageSparseSampleDrefExplicitLod:sparse(a, ..), \
            #1)",
        PLANAR "ImageGather(a, ..) -> CompositeExtract(ImageSparseGather:sparse(a, ..), #1)",
        PLANAR "ImageDrefGather(a, ..) -> CompositeExtract(ImageSparseDrefGather:sparse(a, ..), #1)",
        PLANAR "ImageRead(a, ..) -> CompositeExtract(ImageSparseRead:sparse(a, ..), #1)",
        PLANAR SINCE_1_4 "ImageFetch(a, ..) -> \
            Select(ImageSparseTexelsResident:bool(CompositeExtract:u32(ImageSparseFetch:sparse(a, ..), \
            #0)), it, it)",
    ]).with(&[C::SparseResidency]),
    // The others take the operands of an instruction to have one type.
    spelling("mixed-signs", Demand::Core, rules![
        UNSIGNED CLOSED "IAdd(a, b) -> Bitcast(IAdd:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "ISub(a, b) -> Bitcast(ISub:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "IMul(a, b) -> Bitcast(IMul:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "BitwiseAnd(a, b) -> Bitcast(BitwiseAnd:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "BitwiseXor(a, b) -> Bitcast(BitwiseXor:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "SDiv(a, b) -> Bitcast(SDiv:signed(Bitcast:signed(a), b))",
        UNSIGNED CLOSED "ShiftRightLogical(a, b) -> Bitcast(ShiftRightLogical:signed(Bitcast:signed(a), b))",
        UNSIGNED "IEqual(a, b) -> IEqual(Bitcast:signed(a), b)",
        UNSIGNED "ULessThan(a, b) -> ULessThan(Bitcast:signed(a), b)",
        UNSIGNED "SLessThan(a, b) -> SLessThan(Bitcast:signed(a), b)",
    ]),
];
