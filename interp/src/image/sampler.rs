//! Sampler state. The names of the variants are the ones that pipeline files use.

use strum::{EnumString, IntoStaticStr, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum Filter {
    Nearest,
    Linear,
}

/// What a coordinate outside the image reads. The border is transparent black.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum AddressMode {
    Clamp,
    Repeat,
    Mirror,
    Border,
    MirrorOnce,
}

impl AddressMode {
    /// The texel that `index` stands for on an axis of `size` texels, or `None` for the border.
    pub(super) fn resolve(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size.max(1));
        let index = match self {
            _ if (0..size).contains(&index) => index,
            AddressMode::Clamp => index.clamp(0, size - 1),
            AddressMode::Repeat => index.rem_euclid(size),
            AddressMode::Mirror => {
                let folded = index.rem_euclid(2 * size);
                folded.min(2 * size - 1 - folded)
            }
            AddressMode::MirrorOnce => index.max(-1 - index).min(size - 1),
            AddressMode::Border => index,
        };
        (0..size).contains(&index).then_some(index as u32)
    }
}

/// The test of a comparison sampler: `reference OP texel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum CompareOp {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl CompareOp {
    pub(super) fn holds(self, reference: f64, texel: f64) -> bool {
        match self {
            CompareOp::Never => false,
            CompareOp::Less => reference < texel,
            CompareOp::Equal => reference == texel,
            CompareOp::LessEqual => reference <= texel,
            CompareOp::Greater => reference > texel,
            CompareOp::NotEqual => reference != texel,
            CompareOp::GreaterEqual => reference >= texel,
            CompareOp::Always => true,
        }
    }
}

/// A sampler. The default is that of a pipeline file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerDesc {
    pub min_filter: Filter,
    pub mag_filter: Filter,
    pub mip_filter: Filter,
    pub address: AddressMode,
    pub min_lod: f32,
    pub max_lod: f32,
    pub lod_bias: f32,
    pub compare: CompareOp,
}

impl Default for SamplerDesc {
    fn default() -> Self {
        Self {
            min_filter: Filter::Linear,
            mag_filter: Filter::Linear,
            mip_filter: Filter::Nearest,
            address: AddressMode::Clamp,
            min_lod: 0.0,
            max_lod: f32::MAX,
            lod_bias: 0.0,
            compare: CompareOp::Never,
        }
    }
}
