//! What corresponds one to one between SPIR-V and the IR. Import reads each table from left to right, and emission
//! from right to left, taking the first row that fits.

mod rays;
mod stages;

use rspirv::spirv::{BuiltIn, Dim, GlslStd450Op as G, Op as S};
use wavecheck_ir::{AtomicOp, Op, Reduction, Scalar, Shape};

pub(crate) use rays::*;
pub(crate) use stages::*;

pub(crate) const GLSL_SET: &str = "GLSL.std.450";
pub(crate) const AMD_BALLOT_SET: &str = "SPV_AMD_shader_ballot";
pub(crate) const AMD_MINMAX_SET: &str = "SPV_AMD_shader_trinary_minmax";
pub(crate) const DEBUG_SET: &str = "NonSemantic.Shader.DebugInfo.100";

/// How DXC names the buffer that holds another's counter, and the arrays that stand for the descriptor heaps.
pub(crate) const COUNTER_PREFIX: &str = "counter.var.";
pub(crate) const RESOURCE_HEAP: &str = "ResourceDescriptorHeap";
pub(crate) const SAMPLER_HEAP: &str = "SamplerDescriptorHeap";

pub(crate) fn to_ir<L: PartialEq, R: Copy>(table: &[(L, R)], spirv: L) -> Option<R> {
    table.iter().find(|row| row.0 == spirv).map(|row| row.1)
}

pub(crate) fn to_spirv<L: Copy, R: PartialEq>(table: &[(L, R)], ir: R) -> Option<L> {
    table.iter().find(|row| row.1 == ir).map(|row| row.0)
}

pub(crate) fn float(width: u32) -> Option<Scalar> {
    [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().find(|scalar| scalar.bits() == width)
}

/// Ops with the same operands on both sides.
pub(crate) const CORE: &[(S, Op)] = &[
    (S::IAdd, Op::IAdd),
    (S::ISub, Op::ISub),
    (S::IMul, Op::IMul),
    (S::SDiv, Op::SDiv),
    (S::UDiv, Op::UDiv),
    (S::SRem, Op::SRem),
    (S::UMod, Op::URem),
    (S::SNegate, Op::INeg),
    (S::BitwiseAnd, Op::And),
    (S::BitwiseOr, Op::Or),
    (S::BitwiseXor, Op::Xor),
    (S::Not, Op::Not),
    (S::ShiftLeftLogical, Op::Shl),
    (S::ShiftRightLogical, Op::LShr),
    (S::ShiftRightArithmetic, Op::AShr),
    (S::BitCount, Op::CountBits),
    (S::BitReverse, Op::ReverseBits),
    (S::IEqual, Op::IEq),
    (S::INotEqual, Op::INe),
    (S::SLessThan, Op::SLt),
    (S::SLessThanEqual, Op::SLe),
    (S::ULessThan, Op::ULt),
    (S::ULessThanEqual, Op::ULe),
    (S::FAdd, Op::FAdd),
    (S::FSub, Op::FSub),
    (S::FMul, Op::FMul),
    (S::FDiv, Op::FDiv),
    (S::FRem, Op::FRem),
    (S::FNegate, Op::FNeg),
    (S::Dot, Op::Dot),
    (S::FOrdEqual, Op::FEq),
    (S::FUnordNotEqual, Op::FNe),
    (S::FOrdNotEqual, Op::FOrderedNe),
    (S::FOrdLessThan, Op::FLt),
    (S::FOrdLessThanEqual, Op::FLe),
    (S::IsNan, Op::IsNan),
    (S::IsInf, Op::IsInf),
    (S::ConvertFToS, Op::FToS),
    (S::ConvertFToU, Op::FToU),
    (S::ConvertSToF, Op::SToF),
    (S::ConvertUToF, Op::UToF),
    (S::FConvert, Op::FConvert),
    (S::All, Op::All),
    (S::Any, Op::Any),
    (S::Select, Op::Select),
    (S::DPdxCoarse, Op::DdxCoarse),
    (S::DPdyCoarse, Op::DdyCoarse),
    (S::DPdxFine, Op::DdxFine),
    (S::DPdyFine, Op::DdyFine),
    (S::DPdx, Op::DdxCoarse),
    (S::DPdy, Op::DdyCoarse),
    (S::IsHelperInvocationEXT, Op::IsHelper),
    (S::ImageSparseTexelsResident, Op::FullyMapped),
];

/// As [`CORE`], on booleans.
pub(crate) const LOGICAL: &[(S, Op)] = &[
    (S::LogicalAnd, Op::And),
    (S::LogicalOr, Op::Or),
    (S::LogicalNot, Op::Not),
    (S::LogicalEqual, Op::IEq),
    (S::LogicalNotEqual, Op::INe),
    (S::LogicalNotEqual, Op::Xor),
];

/// Comparisons that are the same with their operands swapped.
pub(crate) const SWAPPED: &[(S, Op)] = &[
    (S::SGreaterThan, Op::SLt),
    (S::SGreaterThanEqual, Op::SLe),
    (S::UGreaterThan, Op::ULt),
    (S::UGreaterThanEqual, Op::ULe),
    (S::FOrdGreaterThan, Op::FLt),
    (S::FOrdGreaterThanEqual, Op::FLe),
];

pub(crate) const GLSL: &[(G, Op)] = &[
    (G::SAbs, Op::IAbs),
    (G::SMin, Op::SMin),
    (G::SMax, Op::SMax),
    (G::UMin, Op::UMin),
    (G::UMax, Op::UMax),
    (G::FindILsb, Op::FirstBitLow),
    (G::FindUMsb, Op::FirstBitHigh),
    (G::FindSMsb, Op::FirstBitHighSigned),
    (G::Fma, Op::Mad),
    (G::Fma, Op::Fma),
    (G::FAbs, Op::FAbs),
    (G::NMin, Op::FMin),
    (G::NMax, Op::FMax),
    (G::FMin, Op::FMin),
    (G::FMax, Op::FMax),
    (G::Floor, Op::Floor),
    (G::Ceil, Op::Ceil),
    (G::Trunc, Op::FTrunc),
    (G::RoundEven, Op::Round),
    (G::Round, Op::Round),
    (G::Fract, Op::Frac),
    (G::Sqrt, Op::Sqrt),
    (G::InverseSqrt, Op::Rsqrt),
    (G::Exp2, Op::Exp2),
    (G::Log2, Op::Log2),
    (G::Sin, Op::Sin),
    (G::Cos, Op::Cos),
    (G::Tan, Op::Tan),
    (G::Asin, Op::Asin),
    (G::Acos, Op::Acos),
    (G::Atan, Op::Atan),
    (G::Atan2, Op::Atan2),
    (G::Sinh, Op::Sinh),
    (G::Cosh, Op::Cosh),
    (G::Tanh, Op::Tanh),
    (G::Modf, Op::ModfStore),
    (G::Frexp, Op::FrexpStore),
];

pub(crate) const REDUCTIONS: &[(S, Reduction)] = &[
    (S::GroupNonUniformIAdd, Reduction::IAdd),
    (S::GroupNonUniformIMul, Reduction::IMul),
    (S::GroupNonUniformSMin, Reduction::SMin),
    (S::GroupNonUniformSMax, Reduction::SMax),
    (S::GroupNonUniformUMin, Reduction::UMin),
    (S::GroupNonUniformUMax, Reduction::UMax),
    (S::GroupNonUniformBitwiseAnd, Reduction::And),
    (S::GroupNonUniformBitwiseOr, Reduction::Or),
    (S::GroupNonUniformBitwiseXor, Reduction::Xor),
    (S::GroupNonUniformFAdd, Reduction::FAdd),
    (S::GroupNonUniformFMul, Reduction::FMul),
    (S::GroupNonUniformFMin, Reduction::FMin),
    (S::GroupNonUniformFMax, Reduction::FMax),
];

pub(crate) const LOGICAL_REDUCTIONS: &[(S, Reduction)] = &[
    (S::GroupNonUniformLogicalAnd, Reduction::And),
    (S::GroupNonUniformLogicalOr, Reduction::Or),
    (S::GroupNonUniformLogicalXor, Reduction::Xor),
];

pub(crate) const AMD_REDUCTIONS: &[(S, Reduction)] = &[
    (S::GroupIAddNonUniformAMD, Reduction::IAdd),
    (S::GroupFAddNonUniformAMD, Reduction::FAdd),
    (S::GroupFMinNonUniformAMD, Reduction::FMin),
    (S::GroupUMinNonUniformAMD, Reduction::UMin),
    (S::GroupSMinNonUniformAMD, Reduction::SMin),
    (S::GroupFMaxNonUniformAMD, Reduction::FMax),
    (S::GroupUMaxNonUniformAMD, Reduction::UMax),
    (S::GroupSMaxNonUniformAMD, Reduction::SMax),
];

pub(crate) const ATOMICS: &[(S, AtomicOp)] = &[
    (S::AtomicIAdd, AtomicOp::Add),
    (S::AtomicAnd, AtomicOp::And),
    (S::AtomicOr, AtomicOp::Or),
    (S::AtomicXor, AtomicOp::Xor),
    (S::AtomicSMin, AtomicOp::SMin),
    (S::AtomicSMax, AtomicOp::SMax),
    (S::AtomicUMin, AtomicOp::UMin),
    (S::AtomicUMax, AtomicOp::UMax),
    (S::AtomicExchange, AtomicOp::Exchange),
    (S::AtomicFAddEXT, AtomicOp::FAdd),
    (S::AtomicFMinEXT, AtomicOp::FMin),
    (S::AtomicFMaxEXT, AtomicOp::FMax),
];

/// The built-in inputs that are ops in the IR.
pub(crate) const BUILT_IN_OPS: &[(BuiltIn, Op)] = &[
    (BuiltIn::GlobalInvocationId, Op::DispatchThreadId),
    (BuiltIn::LocalInvocationId, Op::GroupThreadId),
    (BuiltIn::LocalInvocationIndex, Op::GroupIndex),
    (BuiltIn::WorkgroupId, Op::GroupId),
    (BuiltIn::NumWorkgroups, Op::GroupCount),
    (BuiltIn::SubgroupId, Op::WaveIndex),
    (BuiltIn::SubgroupLocalInvocationId, Op::LaneIndex),
    (BuiltIn::SubgroupSize, Op::LaneCount),
    (BuiltIn::HelperInvocation, Op::IsHelper),
];

/// By dimensionality, whether arrayed, and whether multisampled.
pub(crate) const SHAPES: &[((Dim, bool, bool), Shape)] = &[
    ((Dim::DimBuffer, false, false), Shape::TypedBuffer),
    ((Dim::Dim1D, false, false), Shape::Texture1D),
    ((Dim::Dim1D, true, false), Shape::Texture1DArray),
    ((Dim::Dim2D, false, false), Shape::Texture2D),
    ((Dim::Dim2D, true, false), Shape::Texture2DArray),
    ((Dim::Dim2D, false, true), Shape::Texture2DMs),
    ((Dim::Dim2D, true, true), Shape::Texture2DMsArray),
    ((Dim::Dim3D, false, false), Shape::Texture3D),
    ((Dim::DimCube, false, false), Shape::TextureCube),
    ((Dim::DimCube, true, false), Shape::TextureCubeArray),
    ((Dim::DimSubpassData, false, false), Shape::Subpass),
    ((Dim::DimSubpassData, false, true), Shape::SubpassMs),
];
