//! What follows from the raw flags: the feature-info and global words, and the minimum shader model.

use wavecheck_ir::{Module, ShaderFlags as F, Stage, Version};

use super::Needs;

/// Each flag's bit in the container's feature-info word. Low precision has two, and is not here.
const FEATURES: &[(F, u32)] = &[
    (F::DOUBLES, 0),
    (F::RAW_AND_STRUCTURED_IN_SM4, 1),
    (F::UAVS_AT_EVERY_STAGE, 2),
    (F::MANY_UAVS, 3),
    (F::DOUBLE_EXTENSIONS, 5),
    (F::MSAD, 6),
    (F::LEVEL9_COMPARISON_FILTERING, 7),
    (F::TILED_RESOURCES, 8),
    (F::STENCIL_REF, 9),
    (F::INNER_COVERAGE, 10),
    (F::TYPED_UAV_LOAD_FORMATS, 11),
    (F::ROVS, 12),
    (F::VIEWPORT_AND_RT_INDEX, 13),
    (F::WAVE_OPS, 14),
    (F::INT64, 15),
    (F::VIEW_ID, 16),
    (F::BARYCENTRICS, 17),
    (F::SHADING_RATE, 19),
    (F::RAYTRACING_1_1, 20),
    (F::SAMPLER_FEEDBACK, 21),
    (F::ATOMIC64_TYPED, 22),
    (F::ATOMIC64_GROUPSHARED, 23),
    (F::MESH_DERIVATIVES, 24),
    (F::RESOURCE_HEAP, 25),
    (F::SAMPLER_HEAP, 26),
    (F::WAVE_MMA, 27),
    (F::ATOMIC64_HEAP, 28),
    (F::ADVANCED_TEXTURE_OPS, 29),
    (F::WRITABLE_MSAA, 30),
    (F::SAMPLE_CMP_GRADIENT_OR_BIAS, 31),
    (F::EXTENDED_COMMAND_INFO, 32),
    (F::USES_DERIVATIVES, 40),
    (F::REQUIRES_GROUP, 41),
];
const MINIMUM_PRECISION_FEATURE: u32 = 4;
const NATIVE_PRECISION_FEATURE: u32 = 18;

/// The raw bits that are the global flags.
const GLOBAL_BITS: u64 = 0x1FF;

const NATIVE_16: F = F::LOW_PRECISION.union(F::NATIVE_LOW_PRECISION);

/// The minor shader model that any of the flags needs. A validator before 1.8 knows only the first row.
const MODELS: &[(F, u8)] = &[
    (F::VIEW_ID.union(F::BARYCENTRICS), 1),
    (F::SHADING_RATE, 4),
    (F::RAYTRACING_1_1.union(F::SAMPLER_FEEDBACK), 5),
    (F::ATOMIC64_TYPED.union(F::ATOMIC64_GROUPSHARED).union(F::ATOMIC64_HEAP), 6),
    (F::RESOURCE_HEAP.union(F::SAMPLER_HEAP), 6),
    (F::ADVANCED_TEXTURE_OPS.union(F::WRITABLE_MSAA), 7),
    (F::SAMPLE_CMP_GRADIENT_OR_BIAS.union(F::EXTENDED_COMMAND_INFO), 8),
    (F::WAVE_MMA, 9),
];

impl Needs {
    /// The word in DXIL's metadata.
    pub fn raw(&self) -> u64 {
        self.flags.bits()
    }

    /// The container's feature-info word.
    pub fn features(&self) -> u64 {
        let precision =
            if self.flags.contains(NATIVE_16) { NATIVE_PRECISION_FEATURE } else { MINIMUM_PRECISION_FEATURE };
        let rows = FEATURES.iter().copied().chain([(F::LOW_PRECISION, precision)]);
        rows.filter(|&(flag, _)| self.flags.contains(flag)).map(|(_, bit)| 1 << bit).sum()
    }

    /// The global flags, in which low precision means minimum precision.
    pub fn global(&self) -> u64 {
        let flags = if self.flags.contains(NATIVE_16) { self.flags - NATIVE_16 } else { self.flags };
        flags.bits() & GLOBAL_BITS
    }
}

pub(super) fn minimum_shader_model(module: &Module, flags: F) -> Version {
    let (entry, is_recent) = (&module.entry, module.target.validator >= Version(1, 8));
    let known = if is_recent { MODELS } else { &MODELS[..1] };
    let of_flags = known.iter().filter(|(any, _)| flags.intersects(*any)).map(|&(_, minor)| minor);
    let of_entry = [
        (entry.stage.is_of_rays(), 3),
        (matches!(entry.stage, Stage::Mesh | Stage::Amplification), 5),
        (entry.stage.has_groups() && flags.contains(F::USES_DERIVATIVES), 6),
        (entry.wave_sizes.is_some(), 6),
        (entry.wave_sizes.is_some_and(|sizes| sizes.min != sizes.max), 8),
        (entry.stage == Stage::Node, 8),
    ];
    let of_entry = of_entry.into_iter().filter(|&(applies, _)| applies && is_recent).map(|(_, minor)| minor);
    Version(6, of_flags.chain(of_entry).chain(flags.contains(NATIVE_16).then_some(2)).max().unwrap_or(0))
}
