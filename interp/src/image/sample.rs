//! Sampling and gathering. Each runs on its operands' values, and once more on their bounds when
//! any is inexact, which gives the error of the result.

use super::filter::{Corners, Surface, turning_points, widen};
use super::interval::Interval;
use super::lod::{Widen, clamp_lod};
use super::{Filter, Image, Lod, SamplerDesc, Shape, Texel, cube};

/// A number that is only known to lie within `error` of `value`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Approx {
    pub value: f32,
    pub error: f32,
}

impl Approx {
    pub fn exact(value: f32) -> Self {
        Self { value, error: 0.0 }
    }

    pub(super) fn centre(self) -> Interval {
        Interval::point(self.value.into())
    }

    pub(super) fn bounds(self) -> Interval {
        let (value, error) = (f64::from(self.value), f64::from(self.error));
        match error {
            0.0 => Interval::point(value),
            _ if (value + error).is_finite() => Interval { low: value - error, high: value + error },
            _ => Interval::ANYTHING,
        }
    }
}

/// The operands that every sample and gather has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// Normalised coordinates, or a direction for a cube; zero on the axes that the shape lacks.
    pub coord: [Approx; 3],
    /// The array element.
    pub layer: Approx,
    /// In texels.
    pub offset: [i32; 3],
    /// Makes this a comparison: each texel counts as 1 where the sampler's test holds, else 0.
    pub reference: Option<Approx>,
}

/// What a sample or gather gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampled {
    /// A comparison gives `f32` bits whatever the format.
    pub texel: Texel,
    /// How far each channel can move while the operands stay within their errors: zero if they are
    /// exact or cannot change the footprint, and infinite where no bound is known.
    pub error: [f32; 4],
}

/// The layers and normalised coordinates that a lookup may read.
struct Place {
    layers: std::ops::RangeInclusive<u32>,
    coord: [Interval; 3],
}

impl Image<'_> {
    /// `Sample` and all its variants. `least_lod` is the shader's own clamp.
    /// Integer formats are not filtered: they give the nearest texel.
    pub fn sample(&self, sampler: &SamplerDesc, lookup: &Lookup, lod: Lod, least_lod: Option<Approx>) -> Sampled {
        let lod_bounds = self.clamped_lod(sampler, lookup, (lod, least_lod), Approx::bounds);
        let lod = self.clamped_lod(sampler, lookup, (lod, least_lod), Approx::centre);
        if !self.desc.format.component.reads_as_f32() && lookup.reference.is_none() {
            let [mip, low, high] =
                [lod.low, lod_bounds.low, lod_bounds.high].map(|lod| self.mip_blend(sampler, lod)[0].0);
            let (surface, first, settled) = self.footprint(sampler, lookup, mip, Filter::Nearest);
            let error = if settled && low == high { 0.0 } else { f32::INFINITY };
            return Sampled { texel: surface.fetch(first), error: [error; 4] };
        }
        let mut corners = [Corners::default(); 2];
        let values = self.filtered(sampler, lookup, lod, Approx::centre, &mut corners);
        let values = values.map_or([0.0; 4], |values| values.map(|value| value.low));
        let mut error = [0.0; 4];
        if !(lookup.is_exact() && lod_bounds.is_point()) {
            let bounds = self.filtered(sampler, lookup, lod_bounds, Approx::bounds, &mut corners);
            error = std::array::from_fn(|i| bounds.map_or(f32::INFINITY, |b| b[i].reach(values[i])));
        }
        Sampled { texel: values.map(|value| (value as f32).to_bits().into()), error }
    }

    /// One channel of the four texels that a bilinear sample of mip 0 would read, in the order
    /// (0,1), (1,1), (1,0), (0,0). With four offsets, result `i` is element `i` of gather `i`.
    pub fn gather(&self, sampler: &SamplerDesc, lookup: &Lookup, channel: usize) -> Sampled {
        let (surface, [x, y, z], settled) = self.footprint(sampler, lookup, 0, Filter::Linear);
        let indices = [[x, y + 1, z], [x + 1, y + 1, z], [x + 1, y, z], [x, y, z]];
        let bounds = self.reference(lookup, Approx::bounds);
        let is_sure = |index| settled && bounds.is_none_or(|bounds| surface.outcomes(bounds, index).is_point());
        Sampled {
            texel: indices.map(|index| match surface.reference {
                Some(reference) => (surface.outcomes(reference, index).low as f32).to_bits().into(),
                None => surface.fetch(index)[channel % 4],
            }),
            error: indices.map(|index| if is_sure(index) { 0.0 } else { f32::INFINITY }),
        }
    }

    /// Whether a lookup may read past the corner of a cube's face, where there is no one texel.
    pub fn may_round_a_corner(&self, sampler: &SamplerDesc, lookup: &Lookup, lod: Lod, least: Option<Approx>) -> bool {
        let lods = self.clamped_lod(sampler, lookup, (lod, least), Approx::bounds);
        let half_texel = 0.5 / f64::from(self.desc.mip_size(lods.high.ceil().clamp(0.0, self.last_mip()) as u32)[0]);
        let is_at_edge = |at: &Interval| at.low < half_texel || at.high > 1.0 - half_texel;
        self.desc.shape == Shape::Cube && self.place(lookup, Approx::bounds).0.coord[..2].iter().all(is_at_edge)
    }

    fn clamped_lod(
        &self,
        sampler: &SamplerDesc,
        lookup: &Lookup,
        (lod, least): (Lod, Option<Approx>),
        widen: impl Widen,
    ) -> Interval {
        clamp_lod(sampler, self.biased_lod(sampler, lookup.coord, lod, widen), least.map(widen))
    }

    /// The first texel that `filter` reads, and whether the operands' errors leave it the same.
    fn footprint<'a>(
        &'a self,
        sampler: &'a SamplerDesc,
        lookup: &Lookup,
        mip: u32,
        filter: Filter,
    ) -> (Surface<'a>, [i64; 3], bool) {
        let (place, _) = self.place(lookup, Approx::centre);
        let surface = self.surface(sampler, lookup, *place.layers.start(), mip, Approx::centre);
        let first = surface.to_texels(filter, place.coord).map(|at| at.low.floor() as i64);
        let (bounds, same_face) = self.place(lookup, Approx::bounds);
        let same_texel = |at: &Interval| at.low.floor() == at.high.floor();
        let settled = same_face
            && bounds.layers == place.layers
            && surface.to_texels(filter, bounds.coord).iter().all(same_texel);
        (surface, first, settled)
    }

    fn surface<'a>(
        &'a self,
        sampler: &'a SamplerDesc,
        lookup: &Lookup,
        layer: u32,
        mip: u32,
        widen: impl Widen,
    ) -> Surface<'a> {
        let (size, level) = (self.desc.mip_size(mip), self.desc.level(mip));
        let reference = self.reference(lookup, widen);
        Surface { image: *self, sampler, layer, mip, size, level, offset: lookup.offset, reference }
    }

    /// What a comparison compares the texels with. A normalised format clamps it to its own range.
    fn reference(&self, lookup: &Lookup, widen: impl Widen) -> Option<Interval> {
        let reference = widen(lookup.reference?);
        let range = self.desc.format.component.normalised();
        Some(range.map_or(reference, |(least, _)| reference.map(|bound| bound.clamp(least, 1.0))))
    }

    /// Where a lookup reads, and whether that is the whole story: it is not when a direction may
    /// point at another face, or when the array element is too uncertain to list.
    fn place(&self, lookup: &Lookup, widen: impl Widen) -> (Place, bool) {
        let last = self.desc.elements().saturating_sub(1);
        let layer = widen(lookup.layer);
        let nearest = |at: f64| if last == 0 { 0 } else { (at.round_ties_even() as u32).min(last) };
        let (low, high) = (nearest(layer.low), nearest(layer.high));
        let coord = lookup.coord.map(widen);
        if self.desc.shape != Shape::Cube {
            return (Place { layers: low..=high, coord }, high - low <= 1);
        }
        let face = cube::face(lookup.coord.map(|c| c.value.into()));
        // Just short of 1, so that the nearest texel is on this face.
        let [u, v] = cube::project(face, coord).map(|at| at.map(|at| at.clamp(0.0, 1f64.next_down())));
        let layer = low * 6 + face as u32;
        let place = Place { layers: layer..=layer, coord: [u, v, Interval::point(0.0)] };
        (place, low == high && cube::stays_on(face, coord))
    }

    /// The range of a filtered sample, if one is known. `corners` are for the even mips and the odd.
    fn filtered(
        &self,
        sampler: &SamplerDesc,
        lookup: &Lookup,
        lod: Interval,
        widen_operand: impl Widen,
        corners: &mut [Corners; 2],
    ) -> Option<[Interval; 4]> {
        let (place, true) = self.place(lookup, widen_operand) else { return None };
        let filters = [(lod.low <= 0.0, sampler.mag_filter), (lod.high > 0.0, sampler.min_filter)];
        let lods = turning_points(lod.map(|lod| lod.clamp(0.0, self.last_mip())))?;
        let mut range = None;
        for (_, filter) in filters.into_iter().filter(|(applies, _)| *applies) {
            for layer in place.layers.clone() {
                for &lod in &*lods {
                    // Starting from -0 keeps the sign of a lone zero texel.
                    let mut sum = [Interval::point(-0.0); 4];
                    for (mip, weight) in self.mip_blend(sampler, lod).into_iter().filter(|m| m.1 > 0.0) {
                        let surface = self.surface(sampler, lookup, layer, mip, widen_operand);
                        let term = surface.filter(filter, place.coord, &mut corners[mip as usize % 2])?;
                        sum =
                            if weight == 1.0 { term } else { std::array::from_fn(|i| sum[i] + term[i].scale(weight)) };
                    }
                    range = Some(widen(range, sum));
                }
            }
        }
        range
    }
}

impl Lookup {
    fn is_exact(&self) -> bool {
        self.coord.iter().chain([&self.layer]).chain(&self.reference).all(|operand| operand.error == 0.0)
    }
}
