//! How many groups an invented pipeline launches, and the sizes of its resources, which agree with that.

use fastrand::Rng;
use wavecheck_ir::Shape;
use wavecheck_pipeline::Extent;

use super::needs::{Needs, ResourceNeed};

/// Where the launch says nothing about an axis. None is a power of two.
const USUAL_RESOLUTION: [u32; 3] = [20, 12, 5];
/// The longest sides of an image, of one in a table of descriptors, and of a volume.
const LONGEST_SIDE: u32 = 72;
const LONGEST_SIDE_IN_TABLE: u32 = 24;
const LONGEST_SIDE_OF_VOLUME: u32 = 10;
const CUBE_SIDE: u32 = 4;
pub(super) const SAMPLES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    /// One group.
    Small,
    /// Several groups on each axis along which they do different work.
    Usual,
}

/// How the data stand to the threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// As in real work: every image has the resolution, which the last group on each axis overhangs.
    Matched,
    /// What is read is smaller than the launch, and what is written is not, so a missing test of bounds shows.
    Cramped,
    /// Each resource is larger than the launch by an amount of its own.
    Ample,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub fit: Fit,
    pub groups: [u32; 3],
    /// The threads along each axis.
    launch: [u32; 3],
    /// What constants say that the width, the height or the count is.
    pub resolution: [u32; 3],
}

impl Sizes {
    pub fn new(needs: &Needs, fit: Fit, scale: Scale, rng: &mut Rng) -> Self {
        let threads: u32 = needs.threads.iter().product();
        let groups = std::array::from_fn(|axis| match needs.group_axes[axis] && scale == Scale::Usual {
            true if axis == 0 && fit == Fit::Matched && threads <= 64 => 3,
            true => 2,
            false => 1,
        });
        let launch: [u32; 3] = std::array::from_fn(|axis| match groups[axis] * needs.threads[axis] {
            ..4 => USUAL_RESOLUTION[axis],
            threads => threads,
        });
        let resolution = std::array::from_fn(|axis| match (fit, launch[axis]) {
            (Fit::Matched, threads) => threads - (1 + axis as u32).min(threads / 4),
            (Fit::Cramped, threads) => threads * 3 / 4 - u32::from(axis == 1),
            (Fit::Ample, threads) => threads + rng.u32(..4),
        });
        Self { fit, groups, launch, resolution }
    }

    /// Those of a buffer.
    pub fn elements(&self, need: &ResourceNeed) -> u32 {
        let is_short = need.is_measured && need.shape != Shape::Raw && self.fit != Fit::Ample;
        if is_short { self.resolution[0].min(need.size[0]) } else { need.size[0] }
    }

    pub fn extent(&self, need: &ResourceNeed, rng: &mut Rng) -> Extent {
        let shape = need.shape;
        let longest = match shape {
            Shape::Texture3D => LONGEST_SIDE_OF_VOLUME,
            _ if need.descriptors > 1 => LONGEST_SIDE_IN_TABLE,
            _ => LONGEST_SIDE,
        };
        let side = |axis: usize| match self.fit {
            _ if axis >= shape.dimensions().into() => 1,
            Fit::Cramped if need.writable => self.launch[axis].min(longest) + 1,
            Fit::Matched | Fit::Cramped => self.resolution[axis].min(longest - axis as u32),
            Fit::Ample => self.launch[axis].min(longest).max(need.size[axis].min(longest)) + rng.u32(..4),
        };
        let elements = if shape.is_arrayed() { need.layers } else { 1 };
        let (size, layers) = if shape.is_cube() {
            ([CUBE_SIDE, CUBE_SIDE, 1], 6 * elements)
        } else {
            (std::array::from_fn(side), elements)
        };
        with_mips(need, Extent { size, mips: 1, layers, samples: if shape.is_multisampled() { SAMPLES } else { 1 } })
    }
}

/// The same extent with all the mips that the resource can have.
pub(super) fn with_mips(need: &ResourceNeed, extent: Extent) -> Extent {
    let longest = extent.size.into_iter().max().unwrap_or(1);
    Extent {
        mips: if need.writable || need.has_one_mip || need.shape.is_multisampled() { 1 } else { longest.ilog2() + 1 },
        ..extent
    }
}
