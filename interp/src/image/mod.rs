//! Typed buffers and textures, as pure functions over their bytes: addressing, texel formats,
//! sampling, and how far a sampled value can move when its operands are only roughly known.

mod cube;
mod filter;
mod format;
mod interval;
mod lod;
mod sample;
mod sampler;
#[cfg(test)]
mod tests;

pub use format::{Component, Texel, TexelFormat, half_toward_zero};
pub use lod::{Gradients, Lod};
pub use sample::{Approx, Lookup, Sampled};
pub use sampler::{AddressMode, CompareOp, Filter, SamplerDesc};

/// How coordinates address an image. Any shape but `Buffer` and `D3` may have several layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Buffer,
    D1,
    D2,
    D3,
    /// Six layers for each cube, in the order +X, -X, +Y, -Y, +Z, -Z.
    Cube,
}

impl Shape {
    /// How the texels of a resource are addressed, if it has any.
    pub fn of(resource: wavecheck_ir::Shape) -> Option<Self> {
        Some(match resource.dimensions() {
            0 => return None,
            _ if resource == wavecheck_ir::Shape::TypedBuffer => Self::Buffer,
            _ if resource.is_cube() => Self::Cube,
            1 => Self::D1,
            2 => Self::D2,
            _ => Self::D3,
        })
    }

    /// How many axes one layer has.
    pub fn axes(self) -> usize {
        match self {
            Shape::Buffer | Shape::D1 => 1,
            Shape::D2 | Shape::Cube => 2,
            Shape::D3 => 3,
        }
    }
}

/// The size and format of an image.
///
/// Texels are packed tightly, ordered by mip, layer, z, y, x and sample (the last varies fastest).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageDesc {
    pub format: TexelFormat,
    pub shape: Shape,
    /// Width, height and depth of mip 0; 1 on the axes that the shape lacks.
    pub size: [u32; 3],
    /// Counts faces for cubes, so it is a multiple of six there.
    pub layers: u32,
    pub mips: u32,
    pub samples: u32,
}

/// One texel of an image. A negative coordinate, cast to `u32`, is simply out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TexelAddress {
    /// Zero on the axes that the shape lacks.
    pub coord: [u32; 3],
    pub layer: u32,
    pub mip: u32,
    pub sample: u32,
}

/// What `GetDimensions` reports for one mip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    pub size: [u32; 3],
    /// Array elements: layers, or whole cubes.
    pub elements: u32,
    pub mips: u32,
    pub samples: u32,
}

/// Where one mip is.
#[derive(Clone, Copy)]
struct Level {
    size: [u32; 3],
    first_texel: usize,
}

impl ImageDesc {
    /// A typed buffer of `texels` elements.
    pub fn buffer(format: TexelFormat, texels: u32) -> Self {
        Self { format, shape: Shape::Buffer, size: [texels, 1, 1], layers: 1, mips: 1, samples: 1 }
    }

    /// Width, height and depth of one mip.
    pub fn mip_size(&self, mip: u32) -> [u32; 3] {
        self.size.map(|full| full.checked_shr(mip).unwrap_or(0).max(full.min(1)))
    }

    /// Sizes are zero for a mip that does not exist, as in D3D.
    pub fn dimensions(&self, mip: u32) -> Dimensions {
        let exists = mip < self.mips;
        Dimensions {
            size: if exists { self.mip_size(mip) } else { [0; 3] },
            elements: if exists { self.elements() } else { 0 },
            mips: self.mips,
            samples: self.samples,
        }
    }

    /// The bytes that all mips take together, saturating.
    pub fn byte_len(&self) -> u64 {
        self.texels_before(self.mips).saturating_mul(self.format.byte_len() as u64)
    }

    /// The byte offset of a texel, or `None` if any part of the address is out of range.
    pub fn offset(&self, at: TexelAddress) -> Option<usize> {
        self.offset_in(self.level(at.mip)?, at)
    }

    fn level(&self, mip: u32) -> Option<Level> {
        (mip < self.mips).then(|| Level { size: self.mip_size(mip), first_texel: self.texels_before(mip) as usize })
    }

    #[inline]
    fn offset_in(&self, level: Level, at: TexelAddress) -> Option<usize> {
        let ([width, height, depth], [x, y, z]) = (level.size, at.coord);
        let digits = [(at.layer, self.layers), (z, depth), (y, height), (x, width), (at.sample, self.samples)];
        if digits.iter().any(|(index, count)| index >= count) {
            return None;
        }
        let within = digits.iter().fold(0, |sum, &(index, count)| sum * count as usize + index as usize);
        Some((level.first_texel + within) * self.format.byte_len())
    }

    fn elements(&self) -> u32 {
        if self.shape == Shape::Cube { self.layers / 6 } else { self.layers }
    }

    fn texels_before(&self, mip: u32) -> u64 {
        let per_texel = u64::from(self.layers) * u64::from(self.samples);
        let texels = |mip| self.mip_size(mip).iter().fold(per_texel, |n, &s| n.saturating_mul(s.into()));
        (0..mip).map(texels).fold(0, u64::saturating_add)
    }
}

/// An image's description with its bytes.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub desc: &'a ImageDesc,
    pub bytes: &'a [u8],
}

impl Image<'_> {
    /// Reads one texel. Out of range, the format's own channels read zero.
    pub fn load(&self, at: TexelAddress) -> Texel {
        self.load_from(self.desc.level(at.mip), at)
    }

    #[inline]
    fn load_from(&self, level: Option<Level>, at: TexelAddress) -> Texel {
        let (format, offset) = (self.desc.format, level.and_then(|level| self.desc.offset_in(level, at)));
        let bytes = offset.and_then(|at| self.bytes.get(at..at + format.byte_len()));
        bytes.map_or(format.zero(), |bytes| format.decode(bytes))
    }
}
