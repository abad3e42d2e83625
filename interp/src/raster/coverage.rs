//! Which pixels a point, line or triangle covers, and where each lies within it.
//!
//! Triangles are tested in homogeneous coordinates, so one that passes behind the eye needs no
//! clipping. Pixels on a shared edge follow Direct3D's top-left rule.

/// Vertices snap to this fraction of a pixel.
const SUBPIXELS: f64 = 256.0;

/// A vertex in clip space.
pub(super) type Position = [f64; 4];

/// Where the centre of one pixel lies. An uncovered pixel of a quad has weights too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub x: u32,
    pub y: u32,
    pub covered: bool,
    /// The weight of each vertex in clip space; then on the screen.
    pub perspective: [f64; 3],
    pub linear: [f64; 3],
    pub depth: f64,
    pub w: f64,
}

/// A primitive on a screen. A point or a line repeats its last vertex.
pub(super) struct Shape {
    clip: [Position; 3],
    /// `(x, y, 1)` in pixels; for a vertex behind the eye, the same multiplied by its `w`.
    screen: [[f64; 3]; 3],
    corners: usize,
    size: [u32; 2],
}

impl Shape {
    pub fn new(clip: [Position; 3], corners: usize, size: [u32; 2]) -> Self {
        let [width, height] = size.map(f64::from);
        let screen = clip.map(|[x, y, _, w]| {
            let (x, y) = ((x + w) * width / 2.0, (w - y) * height / 2.0);
            let snap = |at: f64| (at / w * SUBPIXELS).round_ties_even() / SUBPIXELS;
            if w > 0.0 { [snap(x), snap(y), 1.0] } else { [x, y, w] }
        });
        Self { clip, screen, corners, size }
    }

    /// Counter-clockwise triangles face the front, as do all points and lines.
    pub fn is_front(&self) -> bool {
        self.corners < 3 || self.area() < 0.0
    }

    /// The quads that may hold a covered pixel, row by row.
    pub fn quads(self) -> impl Iterator<Item = [Fragment; 4]> {
        let in_front = self.clip.iter().all(|position| position[3] > 0.0);
        let [xs, ys] = [0, 1].map(|axis| {
            let (along, size) = (self.screen.map(|vertex| vertex[axis]), self.size[axis]);
            let first = (along.into_iter().fold(f64::INFINITY, f64::min) - 1.0) as u32 & !1;
            let end = (along.into_iter().fold(0.0, f64::max) + 1.0) as u32;
            if in_front { first..end.min(size) } else { 0..if self.corners == 3 { size } else { 0 } }
        });
        let corners = ys.step_by(2).flat_map(move |y| xs.clone().step_by(2).map(move |x| (x, y)));
        corners.map(move |(x, y)| [0, 1, 2, 3].map(|lane| self.fragment(x + lane % 2, y + lane / 2)))
    }

    fn fragment(&self, x: u32, y: u32) -> Fragment {
        let centre = [f64::from(x) + 0.5, f64::from(y) + 0.5];
        let (inside, weights) = match self.corners {
            1 => ([0, 1].iter().all(|&axis| within_half(centre[axis], self.screen[0][axis])), [1.0, 0.0, 0.0]),
            2 => self.on_line(centre),
            _ => self.in_triangle(centre),
        };
        let per_w: [f64; 3] =
            std::array::from_fn(|i| if self.clip[i][3] > 0.0 { weights[i] / self.clip[i][3] } else { weights[i] });
        let w = 1.0 / per_w.iter().sum::<f64>();
        let perspective = per_w.map(|weight| weight * w);
        let depth = blend(self.clip.map(|at| at[2]), perspective) / blend(self.clip.map(|at| at[3]), perspective);
        let covered = inside && x < self.size[0] && y < self.size[1] && (0.0..=1.0).contains(&(depth as f32));
        let linear = std::array::from_fn(|i| per_w[i] * self.clip[i][3]);
        Fragment { x, y, covered, perspective, linear, depth, w }
    }

    fn in_triangle(&self, [x, y]: [f64; 2]) -> (bool, [f64; 3]) {
        let area = self.area();
        let edges = [0, 1, 2].map(|opposite| self.edge(opposite).map(|term| term * area.signum()));
        let distances = edges.map(|[a, b, c]| a * x + b * y + c);
        let owns = |([a, b, _], distance): ([f64; 3], f64)| {
            distance > 0.0 || (distance == 0.0 && (a > 0.0 || (a == 0.0 && b > 0.0)))
        };
        (area != 0.0 && edges.into_iter().zip(distances).all(owns), distances.map(|distance| distance / area.abs()))
    }

    /// A line covers one pixel for each centre that it passes along its longer axis, its end excluded.
    fn on_line(&self, centre: [f64; 2]) -> (bool, [f64; 3]) {
        let [from, to, _] = self.screen;
        let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let along = (centre[major] - from[major]) / (to[major] - from[major]);
        let across = from[1 - major] + along * (to[1 - major] - from[1 - major]);
        ((0.0..1.0).contains(&along) && within_half(centre[1 - major], across), [1.0 - along, along, 0.0])
    }

    /// The line through the other two vertices, as the factors of x, y and 1.
    fn edge(&self, opposite: usize) -> [f64; 3] {
        let (p, q) = (self.screen[(opposite + 1) % 3], self.screen[(opposite + 2) % 3]);
        [p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]]
    }

    /// Twice the signed area.
    fn area(&self) -> f64 {
        self.edge(0).into_iter().zip(self.screen[0]).map(|(a, b)| a * b).sum()
    }
}

fn within_half(centre: f64, of: f64) -> bool {
    (of - 0.5..of + 0.5).contains(&centre)
}

/// Interpolates so that a value shared by all the vertices comes out exactly.
pub(super) fn blend([a, b, c]: [f64; 3], weights: [f64; 3]) -> f64 {
    if a == b && a == c { a } else { a + (b - a) * weights[1] + (c - a) * weights[2] }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(clip: [Position; 3], corners: usize) -> Vec<Fragment> {
        Shape::new(clip, corners, [4, 4]).quads().flatten().filter(|fragment| fragment.covered).collect()
    }

    #[test]
    fn a_fan_through_pixel_centres_covers_each_pixel_once() {
        let hub = [-0.25, 0.25, 0.5, 1.0];
        let rim = [[-1.0, 1.0], [-0.25, 1.0], [1.0, 1.0], [1.0, 0.25], [1.0, -1.0], [-1.0, -1.0]];
        let mut counts = [[0; 4]; 4];
        for (index, from) in rim.iter().enumerate() {
            let [a, b] = [from, &rim[(index + 1) % rim.len()]].map(|[x, y]| [*x, *y, 0.5, 1.0]);
            let triangle = if index % 2 == 0 { [hub, a, b] } else { [hub, b, a] };
            assert_eq!(Shape::new(triangle, 3, [4, 4]).is_front(), index % 2 == 1);
            covered(triangle, 3).iter().for_each(|at| counts[at.y as usize][at.x as usize] += 1);
        }
        assert_eq!(counts, [[1; 4]; 4]);
    }

    #[test]
    fn weights_place_the_pixel_even_when_a_vertex_is_behind_the_eye() {
        for w in [3.0, -0.5] {
            let clip = [[-1.0, -1.0, 0.5, 1.0], [2.0, -2.0, 0.5, 2.0], [0.0, 3.0, 0.0, w]];
            let fragments = covered(clip, 3);
            assert!(fragments.len() >= 4);
            for at in fragments {
                let [x, y] = [0, 1].map(|axis| blend(clip.map(|vertex| vertex[axis]), at.perspective) / at.w);
                assert!((2.0 * x + 1.5 - f64::from(at.x)).abs() + (1.5 - 2.0 * y - f64::from(at.y)).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn points_and_lines() {
        let (from, to) = ([-0.75, 0.75, 0.0, 1.0], [0.75, -0.25, 0.0, 1.0]);
        let places =
            |corners, last| covered([from, last, last], corners).iter().map(|at| (at.x, at.y)).collect::<Vec<_>>();
        assert_eq!(places(1, from), [(0, 0)]);
        assert_eq!(places(2, to), [(0, 0), (1, 1), (2, 1)]);
    }
}
