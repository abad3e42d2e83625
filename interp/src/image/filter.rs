//! Filtering within one mip of one layer.

use smallvec::{SmallVec, smallvec};

use super::interval::Interval;
use super::{Filter, Image, SamplerDesc, Shape, Texel, TexelAddress, cube};

/// Texel coordinates are cut off here, far past where an `f32` can tell two texels apart.
const FARTHEST_TEXEL: f64 = 1e15;

/// One mip of one layer or cube face, as a sampler sees it.
#[derive(Clone, Copy)]
pub(super) struct Surface<'a> {
    pub image: Image<'a>,
    pub sampler: &'a SamplerDesc,
    pub layer: u32,
    pub mip: u32,
    pub offset: [i32; 3],
    pub reference: Option<Interval>,
}

impl Surface<'_> {
    /// Normalised coordinates in texels, less a half for `Linear`, so that the integer part names
    /// the first texel that the filter reads.
    pub fn to_texels(self, filter: Filter, coord: [Interval; 3]) -> [Interval; 3] {
        let size = self.image.desc.mip_size(self.mip);
        let centre = if filter == Filter::Linear { 0.5 } else { 0.0 };
        std::array::from_fn(|axis| {
            if axis >= self.image.desc.shape.axes() {
                return Interval::point(0.0);
            }
            let texels = coord[axis].map(|at| if at.is_nan() { 0.0 } else { at * f64::from(size[axis]) });
            let shifted = texels.shift(f64::from(self.offset[axis]) - centre);
            shifted.map(|at| at.clamp(-FARTHEST_TEXEL, FARTHEST_TEXEL))
        })
    }

    /// The texel at an index that may lie outside the image.
    pub fn fetch(&self, index: [i64; 3]) -> Texel {
        let desc = self.image.desc;
        let size = desc.mip_size(self.mip);
        let mut at = TexelAddress { layer: self.layer, mip: self.mip, ..Default::default() };
        if desc.shape == Shape::Cube {
            let (face, [x, y]) = cube::wrap(self.layer as usize % 6, [index[0], index[1]], size[0]);
            at.layer = self.layer / 6 * 6 + face as u32;
            at.coord = [x, y, 0];
            return self.image.load(at);
        }
        for axis in 0..desc.shape.axes() {
            match self.sampler.address.resolve(index[axis], size[axis]) {
                Some(inside) => at.coord[axis] = inside,
                None => return desc.format.zero(),
            }
        }
        self.image.load(at)
    }

    /// A texel's channels as numbers; with a reference, the comparison's outcome in each.
    pub fn tap(&self, index: [i64; 3]) -> [Interval; 4] {
        let channels = self.fetch(index).map(|bits| f64::from(f32::from_bits(bits as u32)));
        let Some(reference) = self.reference else { return channels.map(Interval::point) };
        // The outcome can only change where the reference crosses the texel.
        let nearest = channels[0].max(reference.low).min(reference.high);
        let outcome = |at| Interval::point(u8::from(self.sampler.compare.holds(at, channels[0])).into());
        let mut outcomes = outcome(reference.low);
        if !reference.is_point() {
            outcomes = outcomes.hull(outcome(nearest)).hull(outcome(reference.high));
        }
        [outcomes; 4]
    }

    /// The range of the filtered value over a box of coordinates, unless the box is wider than a
    /// texel. Both filters take their extremes at the box's corners or where it crosses the grid.
    pub fn filter(&self, filter: Filter, coord: [Interval; 3]) -> Option<[Interval; 4]> {
        let [xs, ys, zs] = self.to_texels(filter, coord).map(turning_points);
        let (xs, ys, zs) = (xs?, ys?, zs?);
        let mut range: Option<[Interval; 4]> = None;
        for &z in &zs {
            for &y in &ys {
                for &x in &xs {
                    range = Some(widen(range, self.filter_at(filter, [x, y, z])));
                }
            }
        }
        range
    }

    fn filter_at(&self, filter: Filter, texels: [f64; 3]) -> [Interval; 4] {
        let first = texels.map(|at| at.floor() as i64);
        if filter == Filter::Nearest {
            return self.tap(first);
        }
        let taps = (0..1 << self.image.desc.shape.axes()).filter_map(|corner: usize| {
            let (mut index, mut weight) = (first, 1.0);
            for (axis, at) in texels.into_iter().enumerate() {
                let (far, fraction) = (corner >> axis & 1 == 1, at - at.floor());
                index[axis] += i64::from(far);
                weight *= if far { fraction } else { 1.0 - fraction };
            }
            (weight > 0.0).then(|| (self.tap(index), weight))
        });
        weighted_sum(taps)
    }
}

/// Both ends of an interval and the integer between them; `None` if it is a whole unit wide.
pub(super) fn turning_points(range: Interval) -> Option<SmallVec<[f64; 3]>> {
    if range.is_point() {
        return Some(smallvec![range.low]);
    }
    let between = range.high.floor().max(range.low);
    let points = || {
        if between == range.low { smallvec![range.low, range.high] } else { smallvec![range.low, between, range.high] }
    };
    (range.high - range.low < 1.0).then(points)
}

/// `range`, grown to hold `more`.
pub(super) fn widen(range: Option<[Interval; 4]>, more: [Interval; 4]) -> [Interval; 4] {
    range.map_or(more, |range| std::array::from_fn(|i| range[i].hull(more[i])))
}

pub(super) fn weighted_sum(terms: impl Iterator<Item = ([Interval; 4], f64)>) -> [Interval; 4] {
    // Starting from -0 keeps the sign of a lone zero texel.
    terms
        .fold([Interval::point(-0.0); 4], |sum, (term, weight)| std::array::from_fn(|i| sum[i] + term[i].scale(weight)))
}
