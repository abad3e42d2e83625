//! The level of detail: from gradients, through bias and clamps, to the mips that a sample reads.

use super::interval::Interval;
use super::sample::Approx;
use super::{Filter, Image, SamplerDesc, Shape, cube};

/// How the coordinates change from one pixel to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gradients {
    pub ddx: [Approx; 3],
    pub ddy: [Approx; 3],
}

/// Where a sample's level of detail comes from. The sampler's own bias is added to either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    Level(Approx),
    Gradients { gradients: Gradients, bias: Approx },
}

/// Turns an operand into the interval that a computation runs on: its value alone, or its bounds.
pub(super) trait Widen: Fn(Approx) -> Interval + Copy {}

impl<F: Fn(Approx) -> Interval + Copy> Widen for F {}

/// The mips that one level of detail reads, with their weights.
pub(super) type MipBlend = [(u32, f64); 2];

impl Image<'_> {
    /// `CalculateLevelOfDetail` and `CalculateLevelOfDetailUnclamped`, in that order.
    pub fn query_lod(&self, sampler: &SamplerDesc, coord: [Approx; 3], gradients: Gradients) -> [Approx; 2] {
        let lod = Lod::Gradients { gradients, bias: Approx::default() };
        let both = |widen: fn(Approx) -> Interval| {
            let unclamped = self.biased_lod(sampler, coord, lod, widen);
            let clamped = clamp_lod(sampler, unclamped, None);
            [clamped.map(|lod| lod.clamp(0.0, self.last_mip())), unclamped]
        };
        let (values, bounds) = (both(Approx::centre), both(Approx::bounds));
        [0, 1].map(|i| Approx { value: values[i].low as f32, error: bounds[i].reach(values[i].low) })
    }

    pub(super) fn biased_lod(
        &self,
        sampler: &SamplerDesc,
        coord: [Approx; 3],
        lod: Lod,
        widen: impl Widen,
    ) -> Interval {
        let shader_lod = match lod {
            Lod::Level(level) => widen(level),
            Lod::Gradients { gradients, bias } => {
                let [x, y] = [gradients.ddx, gradients.ddy]
                    .map(|gradient| self.texels_per_pixel(coord, gradient.map(widen), widen));
                x.max(y).map(f64::log2) + widen(bias)
            }
        };
        shader_lod.shift(sampler.lod_bias.into())
    }

    fn texels_per_pixel(&self, coord: [Approx; 3], mut gradient: [Interval; 3], widen: impl Widen) -> Interval {
        if self.desc.shape == Shape::Cube {
            let face = cube::face(coord.map(|c| c.value.into()));
            [gradient[0], gradient[1]] = cube::project_gradient(face, coord.map(widen), gradient);
        }
        let squares = (0..self.desc.shape.axes())
            .map(|axis| gradient[axis].abs().scale(self.desc.size[axis].into()).map(|n| n * n));
        squares.fold(Interval::point(0.0), |sum, square| sum + square).map(f64::sqrt)
    }

    pub(super) fn last_mip(&self) -> f64 {
        self.desc.mips.saturating_sub(1).into()
    }

    pub(super) fn mip_blend(&self, sampler: &SamplerDesc, lod: f64) -> MipBlend {
        let lod = lod.clamp(0.0, self.last_mip());
        match sampler.mip_filter {
            Filter::Nearest => [((lod + 0.5) as u32, 1.0), (0, 0.0)],
            Filter::Linear => {
                let (mip, fraction) = (lod as u32, lod - f64::from(lod as u32));
                [(mip, 1.0 - fraction), (mip + 1, fraction)]
            }
        }
    }
}

/// Applies the sampler's range and the shader's clamp. A NaN level becomes the least one allowed.
pub(super) fn clamp_lod(sampler: &SamplerDesc, lod: Interval, least: Option<Interval>) -> Interval {
    let lod = lod.map(|lod| lod.max(sampler.min_lod.into()).min(sampler.max_lod.into()));
    least.map_or(lod, |least| lod.max(least))
}
