//! The fixed stage between a hull shader and a domain shader.
//!
//! Direct3D and Vulkan agree on the points that whole factors give. Where a fractional factor puts its two short
//! segments, and how rings are joined by triangles, is each device's choice, and so ours too.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Domain, Partitioning, Winding};

const MAX_FACTOR: f64 = 64.0;
/// Points are kept in fixed point, as hardware has them, so that a shared one is the same point.
const STEPS: f64 = 65536.0;

/// A place in the domain: u and v. In a triangle, w is what they leave of 1.
pub type Point = [f64; 2];

/// What one patch is cut into.
#[derive(Debug, Default)]
pub struct Tessellation {
    pub points: Vec<Point>,
    /// Lines or triangles, by their points.
    pub primitives: Vec<Vec<usize>>,
    known: FxHashMap<[u64; 2], usize>,
}

/// Where a factor cuts the stretch from 0 to 1, both ends included.
fn cuts(factor: f64, partitioning: Partitioning) -> Vec<f64> {
    let within = |least: f64, most: f64| factor.max(least).min(most);
    let (factor, count) = match partitioning {
        Partitioning::Integer | Partitioning::Pow2 => (within(1.0, MAX_FACTOR).ceil(), within(1.0, MAX_FACTOR).ceil()),
        Partitioning::FractionalEven => (within(2.0, MAX_FACTOR), (within(2.0, MAX_FACTOR) / 2.0).ceil() * 2.0),
        Partitioning::FractionalOdd => {
            let factor = within(1.0, MAX_FACTOR - 1.0);
            (factor, ((factor - 1.0) / 2.0).ceil() * 2.0 + 1.0)
        }
    };
    let count = count as usize;
    // The two short segments are next to the middle.
    let from_start = |index: usize| match index {
        _ if 2 * index == count => 0.5,
        1.. if 2 * index + 1 == count => 0.5 - 0.5 / factor,
        _ => index as f64 / factor,
    };
    (0..=count)
        .map(|index| if 2 * index <= count { from_start(index) } else { 1.0 - from_start(count - index) })
        .collect()
}

fn along(from: Point, to: Point, cuts: impl IntoIterator<Item = f64>) -> Vec<Point> {
    cuts.into_iter().map(|cut| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * cut)).collect()
}

impl Tessellation {
    /// `edges` and `inside` have at least the factors that the domain needs.
    pub fn new(domain: Domain, partitioning: Partitioning, winding: Winding, edges: &[f64], inside: &[f64]) -> Self {
        let mut made = Self::default();
        let [edge_count, inside_count] = domain.factors().map(|count| count as usize);
        if edges[..edge_count].iter().any(|&factor| factor <= 0.0 || factor.is_nan()) {
            return made;
        }
        let outer: Vec<_> = edges[..edge_count].iter().map(|&factor| cuts(factor, partitioning)).collect();
        let is_whole =
            edges[..edge_count].iter().chain(&inside[..inside_count]).all(|&it| cuts(it, partitioning).len() == 2);
        // Cut edges need something inside to be joined to.
        let inner = |axis: usize| cuts(inside[axis].max(1.0 + 1.0 / STEPS), partitioning);
        match domain {
            Domain::Isoline => made.isolines(&cuts(edges[0], Partitioning::Integer), &outer[1]),
            Domain::Tri if is_whole => made.add(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]),
            Domain::Quad if is_whole => made.join(&[[0.0, 0.0], [1.0, 0.0]], &[[0.0, 1.0], [1.0, 1.0]]),
            Domain::Tri => made.triangle(&outer, &inner(0)),
            Domain::Quad => made.quad(&outer, &inner(0), &inner(1)),
        }
        made.turn(winding);
        made
    }

    fn add(&mut self, corners: &[Point]) {
        let index = |corner: &Point| {
            let fixed = corner.map(|part| (part * STEPS).round());
            *self.known.entry(fixed.map(|part| part as u64)).or_insert_with(|| {
                self.points.push(fixed.map(|part| part / STEPS));
                self.points.len() - 1
            })
        };
        let primitive = corners.iter().map(index).collect();
        self.primitives.push(primitive);
    }

    fn turn(&mut self, winding: Winding) {
        for primitive in self.primitives.iter_mut().filter(|primitive| primitive.len() == 3) {
            let [a, b, c] = [0, 1, 2].map(|corner| self.points[primitive[corner]]);
            let area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
            if (area > 0.0) != (winding == Winding::Clockwise) {
                primitive.swap(1, 2);
            }
        }
    }

    fn isolines(&mut self, lines: &[f64], segments: &[f64]) {
        for &v in &lines[..lines.len() - 1] {
            for ends in segments.windows(2) {
                self.add(&[[ends[0], v], [ends[1], v]]);
            }
        }
    }

    /// Fills the strip between two rows of points that run the same way.
    fn join(&mut self, one: &[Point], other: &[Point]) {
        let (mut i, mut j) = (1, 1);
        while i < one.len() || j < other.len() {
            if j == other.len() || i < one.len() && i * other.len() <= j * one.len() {
                self.add(&[one[i - 1], one[i], other[j - 1]]);
                i += 1;
            } else {
                self.add(&[one[i - 1], other[j], other[j - 1]]);
                j += 1;
            }
        }
    }

    fn quad(&mut self, outer: &[Vec<f64>], across: &[f64], down: &[f64]) {
        let [us, vs] = [across, down].map(|cuts| &cuts[1..cuts.len() - 1]);
        let row = |v: f64, us: &[f64]| along([0.0, v], [1.0, v], us.iter().copied());
        let column = |u: f64, vs: &[f64]| along([u, 0.0], [u, 1.0], vs.iter().copied());
        self.join(&column(0.0, &outer[0]), &column(us[0], vs));
        self.join(&row(0.0, &outer[1]), &row(vs[0], us));
        self.join(&column(1.0, &outer[2]), &column(us[us.len() - 1], vs));
        self.join(&row(1.0, &outer[3]), &row(vs[vs.len() - 1], us));
        for pair in vs.windows(2) {
            self.join(&row(pair[0], us), &row(pair[1], us));
        }
    }

    fn triangle(&mut self, outer: &[Vec<f64>], inner: &[f64]) {
        // The three sides of a ring whose corners lie across from this cut of the edges.
        let ring = |inset: f64, cuts: [&[f64]; 3]| {
            let (near, far) = (inset * 2.0 / 3.0, 1.0 - inset * 4.0 / 3.0);
            let corners = [[far, near], [near, far], [near, near]];
            let stretched = |cut: &f64| if inset < 0.5 { (cut - inset) / (1.0 - 2.0 * inset) } else { 0.0 };
            [0, 1, 2]
                .map(|side| along(corners[(side + 1) % 3], corners[(side + 2) % 3], cuts[side].iter().map(stretched)))
        };
        let mut sides = ring(0.0, [&outer[0], &outer[1], &outer[2]]);
        for depth in 1..inner.len().div_ceil(2) {
            let next = ring(inner[depth], [&inner[depth..inner.len() - depth]; 3]);
            for (outside, inside) in sides.iter().zip(&next) {
                self.join(outside, inside);
            }
            sides = next;
        }
        if sides[0].len() == 2 {
            self.add(&sides.map(|side| side[0]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangles_cover_the_domain_once_and_turn_one_way() {
        let partitionings = [Partitioning::Integer, Partitioning::FractionalOdd, Partitioning::FractionalEven];
        for (domain, whole) in [(Domain::Tri, 0.5), (Domain::Quad, 1.0)] {
            for (partitioning, factor) in
                partitionings.into_iter().flat_map(|it| [1.0, 2.0, 3.0, 4.5, 7.0].map(|n| (it, n)))
            {
                for edges in [[1.0; 4], [3.0, 1.0, 6.5, 2.0]] {
                    let made = Tessellation::new(domain, partitioning, Winding::Clockwise, &edges, &[factor, 2.5]);
                    let area = |corners: &Vec<usize>| {
                        let [a, b, c] = [0, 1, 2].map(|corner| made.points[corners[corner]]);
                        ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
                    };
                    let covered: f64 = made.primitives.iter().map(area).sum();
                    assert!(
                        (covered - whole).abs() < 1e-3,
                        "{domain:?} {partitioning:?} {factor} {edges:?}: {covered}"
                    );
                }
            }
        }
    }

    #[test]
    fn whole_factors_give_the_points_that_the_specifications_fix() {
        let points = |domain, factor| {
            Tessellation::new(domain, Partitioning::Integer, Winding::Clockwise, &[factor; 4], &[factor; 2])
                .points
                .len()
        };
        assert_eq!([1.0, 2.0, 3.0, 0.0].map(|factor| points(Domain::Tri, factor)), [3, 7, 12, 0]);
        assert_eq!([1.0, 2.0, 3.0].map(|factor| points(Domain::Quad, factor)), [4, 9, 16]);
        assert_eq!(points(Domain::Isoline, 3.0), 12);
    }
}
