//! Filtering within one mip of one layer.

use smallvec::SmallVec;

use super::interval::Interval;
use super::{Filter, Image, Level, SamplerDesc, Shape, Texel, TexelAddress, cube};

/// Texel coordinates are cut off here, far past where an `f32` can tell two texels apart.
const FARTHEST_TEXEL: f64 = 1e15;

/// One mip of one layer or cube face, as a sampler sees it.
#[derive(Clone, Copy)]
pub(super) struct Surface<'a> {
    pub image: Image<'a>,
    pub sampler: &'a SamplerDesc,
    pub layer: u32,
    pub mip: u32,
    pub size: [u32; 3],
    pub level: Option<Level>,
    pub offset: [i32; 3],
    pub reference: Option<Interval>,
}

/// The texels round one point of the grid, as far as they have been read. A sample's value and its bounds mostly need
/// the same ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Corners {
    /// The layer, the mip and the first texel.
    place: (u32, u32, [i64; 3]),
    /// A bit for each corner.
    read: u8,
    channels: [[f64; 4]; 8],
}

impl Surface<'_> {
    /// Normalised coordinates in texels, less a half for `Linear`, so that the integer part names
    /// the first texel that the filter reads.
    pub fn to_texels(self, filter: Filter, coord: [Interval; 3]) -> [Interval; 3] {
        let size = self.size;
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
        let (desc, size) = (self.image.desc, self.size);
        let mut at = TexelAddress { layer: self.layer, mip: self.mip, ..Default::default() };
        if desc.shape == Shape::Cube {
            let (face, [x, y]) = cube::wrap(self.layer as usize % 6, [index[0], index[1]], size[0]);
            at.layer = self.layer / 6 * 6 + face as u32;
            at.coord = [x, y, 0];
            return self.image.load_from(self.level, at);
        }
        for axis in 0..desc.shape.axes() {
            match self.sampler.address.resolve(index[axis], size[axis]) {
                Some(inside) => at.coord[axis] = inside,
                None => return desc.format.zero(),
            }
        }
        self.image.load_from(self.level, at)
    }

    fn channels(&self, index: [i64; 3]) -> [f64; 4] {
        self.fetch(index).map(|bits| f64::from(f32::from_bits(bits as u32)))
    }

    /// What a comparison of a texel may give.
    pub fn outcomes(&self, reference: Interval, index: [i64; 3]) -> Interval {
        self.compared(reference, self.channels(index)[0])
    }

    fn compared(&self, reference: Interval, texel: f64) -> Interval {
        // The outcome can only change where the reference crosses the texel.
        let nearest = texel.max(reference.low).min(reference.high);
        let outcome = |at| Interval::point(u8::from(self.sampler.compare.holds(at, texel)).into());
        let outcomes = outcome(reference.low);
        if reference.is_point() { outcomes } else { outcomes.hull(outcome(nearest)).hull(outcome(reference.high)) }
    }

    /// The range of the filtered value over a box of coordinates, unless the box is wider than a
    /// texel. Both filters take their extremes at the box's corners or where it crosses the grid.
    pub fn filter(&self, filter: Filter, coord: [Interval; 3], corners: &mut Corners) -> Option<[Interval; 4]> {
        let texels = self.to_texels(filter, coord);
        if texels.iter().all(|at| at.is_point()) {
            return Some(self.filter_at(filter, texels.map(|at| at.low), corners));
        }
        let (xs, ys, zs) = (turning_points(texels[0])?, turning_points(texels[1])?, turning_points(texels[2])?);
        let mut range: Option<[Interval; 4]> = None;
        for &z in &*zs {
            for &y in &*ys {
                for &x in &*xs {
                    range = Some(widen(range, self.filter_at(filter, [x, y, z], corners)));
                }
            }
        }
        range
    }

    #[inline]
    fn filter_at(&self, filter: Filter, texels: [f64; 3], corners: &mut Corners) -> [Interval; 4] {
        let first = texels.map(floor);
        if corners.place != (self.layer, self.mip, first) {
            (corners.place, corners.read) = ((self.layer, self.mip, first), 0);
        }
        let axes = if filter == Filter::Nearest { 0 } else { self.image.desc.shape.axes() };
        let fractions = [0, 1, 2].map(|axis| if axis < axes { texels[axis] - first[axis] as f64 } else { 0.0 });
        let [x, y, z] = fractions.map(|fraction| [1.0 - fraction, fraction]);
        // Starting from -0 keeps the sign of a lone zero texel.
        let mut sum = [-0.0; 4];
        for corner in 0..1usize << axes {
            let weight = x[corner & 1] * y[corner >> 1 & 1] * z[corner >> 2 & 1];
            if weight <= 0.0 {
                continue;
            }
            if corners.read >> corner & 1 == 0 {
                corners.read |= 1 << corner;
                corners.channels[corner] = self.channels([0, 1, 2].map(|i| first[i] + (corner >> i & 1) as i64));
            }
            let mut term = corners.channels[corner];
            if let Some(reference) = self.reference {
                let outcomes = self.compared(reference, term[0]);
                (term[0], term[1]) = (outcomes.low, outcomes.high);
            }
            sum = std::array::from_fn(|i| sum[i] + term[i] * weight);
        }
        if self.reference.is_some() { [Interval { low: sum[0], high: sum[1] }; 4] } else { sum.map(Interval::point) }
    }
}

/// Without SSE 4.1, `f64::floor` is a call.
#[inline]
fn floor(at: f64) -> i64 {
    let whole = at as i64;
    whole.saturating_sub((at < whole as f64).into())
}

/// Both ends of an interval and the integer between them; `None` if it is a whole unit wide.
#[inline]
pub(super) fn turning_points(range: Interval) -> Option<SmallVec<[f64; 3]>> {
    let between = floor(range.high) as f64;
    let (points, count) = match () {
        () if range.is_point() => ([range.low; 3], 1),
        () if between > range.low => ([range.low, between, range.high], 3),
        () => ([range.low, range.high, range.high], 2),
    };
    (count == 1 || range.high - range.low < 1.0).then(|| SmallVec::from_buf_and_len(points, count))
}

/// `range`, grown to hold `more`.
#[inline]
pub(super) fn widen(range: Option<[Interval; 4]>, more: [Interval; 4]) -> [Interval; 4] {
    range.map_or(more, |range| std::array::from_fn(|i| range[i].hull(more[i])))
}
