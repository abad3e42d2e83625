//! The `dx.op` opcodes.

use wavecheck_ir::{ImageOperands as Extra, Op, Reduction, ShaderFlags as Flags};

use self::Rule::{Component, Direct, Effect, Opaque, Sample, SystemValue, With};
use super::{Call, buffer, handle, image, math, stage, wave};
use crate::error::Result;
use crate::lower::signature::Side;
use crate::lower::{Body, Lowered};

pub(crate) const ATTRIBUTE_AT_VERTEX: u32 = 137;
/// Opcodes from here on may still change.
const EXPERIMENTAL: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// One op with the same operands and one result.
    Direct(Op),
    /// One op with the same operands and no result.
    Effect(Op),
    /// One component of what an op gives.
    Component(Op),
    /// The input with this semantic.
    SystemValue(&'static str),
    /// A sampling op, and what follows the coordinates and offsets among the call's arguments.
    Sample(Op, &'static [Extra]),
    With(for<'a, 'f> fn(&mut Body<'a, 'f>, Call<'a>) -> Result<Lowered>),
    /// The model cannot run it, and it needs these flags.
    Opaque(Flags),
}

/// An opcode with no row is opaque and needs no flag: those of ray tracing, work graphs, tessellation and geometry.
pub(super) fn rule(opcode: u32) -> Rule {
    ROWS.binary_search_by_key(&opcode, |&(opcode, _)| opcode).map_or(Opaque(Flags::empty()), |row| ROWS[row].1)
}

/// In the order of their opcodes.
#[rustfmt::skip]
static ROWS: &[(u32, Rule)] = &[
    (4, With(stage::load_input)),
    (5, With(|body, call| stage::store_output(body, call, Side::Output))),
    (6, Direct(Op::FAbs)),
    (7, Direct(Op::Saturate)),
    (8, Direct(Op::IsNan)),
    (9, Direct(Op::IsInf)),
    (10, Direct(Op::IsFinite)),
    (11, Direct(Op::IsNormal)),
    (12, Direct(Op::Cos)),
    (13, Direct(Op::Sin)),
    (14, Direct(Op::Tan)),
    (15, Direct(Op::Acos)),
    (16, Direct(Op::Asin)),
    (17, Direct(Op::Atan)),
    (18, Direct(Op::Cosh)),
    (19, Direct(Op::Sinh)),
    (20, Direct(Op::Tanh)),
    (21, Direct(Op::Exp2)),
    (22, Direct(Op::Frac)),
    (23, Direct(Op::Log2)),
    (24, Direct(Op::Sqrt)),
    (25, Direct(Op::Rsqrt)),
    (26, Direct(Op::Round)),
    (27, Direct(Op::Floor)),
    (28, Direct(Op::Ceil)),
    (29, Direct(Op::FTrunc)),
    (30, With(math::reverse_bits)),
    (31, Direct(Op::CountBits)),
    (32, Direct(Op::FirstBitLow)),
    (33, With(|body, call| math::first_bit_from_top(body, call, Op::FirstBitHigh))),
    (34, With(|body, call| math::first_bit_from_top(body, call, Op::FirstBitHighSigned))),
    (35, Direct(Op::FMax)),
    (36, Direct(Op::FMin)),
    (37, Direct(Op::SMax)),
    (38, Direct(Op::SMin)),
    (39, Direct(Op::UMax)),
    (40, Direct(Op::UMin)),
    (41, With(|body, call| math::wide_multiply(body, call, Op::SMulHigh))),
    (42, With(|body, call| math::wide_multiply(body, call, Op::UMulHigh))),
    (43, With(math::divide_with_remainder)),
    (44, With(math::add_with_carry)),
    (45, With(math::subtract_with_borrow)),
    (46, Direct(Op::Mad)),
    (47, Direct(Op::Fma)),
    (48, With(math::integer_mad)),
    (49, With(math::integer_mad)),
    (50, Direct(Op::Msad)),
    (51, With(|body, call| math::extract_bits(body, call, Op::AShr))),
    (52, With(|body, call| math::extract_bits(body, call, Op::LShr))),
    (53, With(math::insert_bits)),
    (54, With(|body, call| math::dot(body, call, 2))),
    (55, With(|body, call| math::dot(body, call, 3))),
    (56, With(|body, call| math::dot(body, call, 4))),
    (57, With(handle::create)),
    (58, With(buffer::load_constant)),
    (59, With(buffer::load_constant_row)),
    (60, Sample(Op::ImageSample, &[Extra::MIN_LOD])),
    (61, Sample(Op::ImageSample, &[Extra::BIAS, Extra::MIN_LOD])),
    (62, Sample(Op::ImageSampleExplicit, &[Extra::LOD])),
    (63, Sample(Op::ImageSampleExplicit, &[Extra::GRAD, Extra::MIN_LOD])),
    (64, Sample(Op::ImageSample, &[Extra::COMPARE, Extra::MIN_LOD])),
    (65, Sample(Op::ImageSampleExplicit, &[Extra::COMPARE])),
    (66, With(image::load)),
    (67, With(image::store)),
    (68, With(buffer::load)),
    (69, With(buffer::store)),
    (70, With(buffer::update_counter)),
    (71, Direct(Op::FullyMapped)),
    (72, With(image::dimensions)),
    (73, Sample(Op::ImageGather, &[Extra::CHANNEL])),
    (74, Sample(Op::ImageGather, &[Extra::CHANNEL, Extra::COMPARE])),
    (78, With(buffer::atomic)),
    (79, With(buffer::compare_exchange)),
    (80, With(stage::barrier)),
    (81, With(image::level_of_detail)),
    (82, With(stage::discard)),
    (83, Direct(Op::DdxCoarse)),
    (84, Direct(Op::DdyCoarse)),
    (85, Direct(Op::DdxFine)),
    (86, Direct(Op::DdyFine)),
    // The model has one sample in each pixel, at its centre.
    (88, With(stage::load_input)),
    (89, With(stage::load_input)),
    (90, SystemValue("SV_SAMPLEINDEX")),
    (91, SystemValue("SV_COVERAGE")),
    (92, SystemValue("SV_INNERCOVERAGE")),
    (93, Component(Op::DispatchThreadId)),
    (94, Component(Op::GroupId)),
    (95, Component(Op::GroupThreadId)),
    (96, Direct(Op::GroupIndex)),
    (101, With(math::make_double)),
    (102, With(math::split_double)),
    (110, Direct(Op::WaveIsFirst)),
    (111, Direct(Op::LaneIndex)),
    (112, Direct(Op::LaneCount)),
    (113, With(|body, call| wave::combine(body, call, Op::WaveReduce, Reduction::Or))),
    (114, With(|body, call| wave::combine(body, call, Op::WaveReduce, Reduction::And))),
    (115, Direct(Op::WaveAllEqual)),
    (116, With(|body, call| wave::lane_mask(body, call, Op::WaveBallot))),
    (117, Direct(Op::WaveReadLane)),
    (118, Direct(Op::WaveReadFirst)),
    (119, With(|body, call| wave::arithmetic(body, call, Op::WaveReduce))),
    (120, With(wave::bitwise)),
    (121, With(|body, call| wave::arithmetic(body, call, Op::WavePrefix))),
    (122, Direct(Op::QuadReadLane)),
    (123, With(wave::quad_swap)),
    (124, With(math::bitcast)),
    (125, With(math::bitcast)),
    (126, With(math::bitcast)),
    (127, With(math::bitcast)),
    (128, With(math::bitcast)),
    (129, With(math::bitcast)),
    (130, Direct(Op::F32ToF16Bits)),
    (131, Direct(Op::F16BitsToF32)),
    (132, With(|body, call| math::convert(body, call, Op::FConvert))),
    (133, With(|body, call| math::convert(body, call, Op::FToS))),
    (134, With(|body, call| math::convert(body, call, Op::FToU))),
    (135, With(|body, call| wave::combine(body, call, Op::WaveReduce, Reduction::IAdd))),
    (136, With(|body, call| wave::combine(body, call, Op::WavePrefix, Reduction::IAdd))),
    (ATTRIBUTE_AT_VERTEX, With(stage::load_at_vertex)),
    (138, SystemValue("SV_VIEWID")),
    (139, With(buffer::load_masked)),
    (140, With(buffer::store)),
    (160, With(handle::create_for_library)),
    (162, With(math::dot2_add)),
    (163, With(|body, call| math::dot4_add_packed(body, call, Op::AShr))),
    (164, With(|body, call| math::dot4_add_packed(body, call, Op::LShr))),
    (165, With(|body, call| wave::lane_mask(body, call, Op::WaveMatch))),
    (166, With(wave::multi_prefix)),
    (167, With(|body, call| wave::combine(body, call, Op::WaveMultiPrefix, Reduction::IAdd))),
    (168, Effect(Op::SetMeshOutputCounts)),
    (169, With(stage::emit_indices)),
    (170, With(stage::mesh_payload)),
    (171, With(|body, call| stage::store_output(body, call, Side::Output))),
    (172, With(|body, call| stage::store_output(body, call, Side::Primitive))),
    (173, Effect(Op::DispatchMesh)),
    // WriteSamplerFeedback, and its bias, level and gradient forms.
    (174, Opaque(Flags::SAMPLER_FEEDBACK)),
    (175, Opaque(Flags::SAMPLER_FEEDBACK)),
    (176, Opaque(Flags::SAMPLER_FEEDBACK)),
    (177, Opaque(Flags::SAMPLER_FEEDBACK)),
    // AllocateRayQuery and GeometryIndex.
    (178, Opaque(Flags::RAYTRACING_1_1)),
    (213, Opaque(Flags::RAYTRACING_1_1)),
    (216, With(handle::annotate)),
    (217, With(handle::create_from_binding)),
    (218, With(handle::create_from_heap)),
    (219, With(math::unpack_bytes)),
    (220, With(math::pack_bytes)),
    (221, Direct(Op::IsHelper)),
    (222, With(wave::quad_vote)),
    // TextureGatherRaw.
    (223, Opaque(Flags::ADVANCED_TEXTURE_OPS)),
    (224, Sample(Op::ImageSampleExplicit, &[Extra::COMPARE, Extra::LOD])),
    (225, With(image::store)),
    (244, With(stage::barrier_by_type)),
    (245, With(stage::barrier_by_handle)),
    (254, Sample(Op::ImageSampleExplicit, &[Extra::COMPARE, Extra::GRAD, Extra::MIN_LOD])),
    (255, Sample(Op::ImageSample, &[Extra::COMPARE, Extra::BIAS, Extra::MIN_LOD])),
    (256, SystemValue("SV_STARTVERTEXLOCATION")),
    (257, SystemValue("SV_STARTINSTANCELOCATION")),
    // AllocateRayQuery2.
    (258, Opaque(Flags::RAYTRACING_1_1)),
    (303, With(buffer::load_vector)),
    (304, With(buffer::store_vector)),
    (309, With(|body, call| math::reduce(body, call, Op::And))),
    (310, With(|body, call| math::reduce(body, call, Op::Or))),
    (311, Direct(Op::Dot)),
    (EXPERIMENTAL + 1, Direct(Op::WaveIndex)),
    // GetGroupWaveCount.
    (EXPERIMENTAL + 2, Opaque(Flags::WAVE_OPS.union(Flags::REQUIRES_GROUP))),
];

#[cfg(test)]
mod tests {
    #[test]
    fn rows_are_in_order() {
        assert!(super::ROWS.is_sorted_by(|a, b| a.0 < b.0));
    }
}
