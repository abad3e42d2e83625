//! Where a line meets a triangle or a box, with bounds.

use super::{Ray, Transform};
use crate::image::Approx;

type Vector = [f64; 3];
/// An origin and a direction.
type Line = [Vector; 2];

/// First-order changes are doubled, to cover the rest.
const SAFETY: f64 = 2.0;

fn minus(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// The inverse of an affine map. That of a flat one is not finite, and nothing then hits its instance.
pub(super) fn inverse(transform: &Transform) -> [[f64; 4]; 3] {
    let [x, y, z, shift] = [0, 1, 2, 3].map(|column| transform.map(|row| f64::from(row[column])));
    let volume = dot(x, cross(y, z));
    [cross(y, z), cross(z, x), cross(x, y)].map(|row| {
        let row = row.map(|part| part / volume + 0.0);
        [row[0], row[1], row[2], 0.0 - dot(row, shift)]
    })
}

/// A ray in the space of one instance: as it is, and then with each inexact number moved by its bound.
pub(super) struct Bundle(Vec<Line>);

impl Bundle {
    pub fn new(ray: &Ray, to_world: &Transform) -> Self {
        let numbers = [ray.origin, ray.direction];
        let exact = numbers.map(|vector| vector.map(|number| f64::from(number.value)));
        let moved = (0..6).filter(|at| numbers[at / 3][at % 3].error > 0.0).map(|at| {
            let mut line = exact;
            line[at / 3][at % 3] += f64::from(numbers[at / 3][at % 3].error);
            line
        });
        let to_object = inverse(to_world);
        let map = |vector: Vector, weight: f64| to_object.map(|[x, y, z, w]| dot([x, y, z], vector) + weight * w);
        Self(
            [exact]
                .into_iter()
                .chain(moved)
                .map(|[origin, direction]| [map(origin, 1.0), map(direction, 0.0)])
                .collect(),
        )
    }

    fn measure<const N: usize>(&self, of_line: impl Fn(Line) -> [f64; N]) -> [Approx; N] {
        let exact = of_line(self.0[0]);
        let mut spread = [0.0; N];
        for moved in self.0[1..].iter().map(|&line| of_line(line)) {
            for at in (0..N).filter(|&at| moved[at] != exact[at]) {
                let change = (moved[at] - exact[at]).abs() + exact[at].abs() * f64::from(f32::EPSILON);
                spread[at] += if change.is_nan() { f64::INFINITY } else { SAFETY * change };
            }
        }
        std::array::from_fn(|at| Approx { value: exact[at] as f32, error: spread[at] as f32 })
    }

    /// The origin for 0, and the direction for 1.
    pub fn part(&self, which: usize) -> [Approx; 3] {
        self.measure(|line| line[which])
    }

    /// The distance, the weights of the second, third and first corners, and a number that is positive if the
    /// corners turn clockwise as the ray sees them.
    pub fn triangle(&self, corners: [[f32; 3]; 3]) -> [Approx; 5] {
        let [a, b, c] = corners.map(|corner| corner.map(f64::from));
        let normal = cross(minus(b, a), minus(c, a));
        self.measure(|[origin, direction]| {
            let facing = -dot(normal, direction);
            let swept = cross(minus(origin, a), direction);
            let u = dot(minus(c, a), swept) / facing;
            let v = -dot(minus(b, a), swept) / facing;
            [dot(minus(origin, a), normal) / facing, u + 0.0, v + 0.0, 1.0 - u - v, facing]
        })
    }

    /// The distances at which the line enters and leaves.
    pub fn cuboid(&self, [least, most]: [[f32; 3]; 2]) -> [Approx; 2] {
        self.measure(|[origin, direction]| {
            (0..3).fold([f64::NEG_INFINITY, f64::INFINITY], |[enters, leaves], axis| {
                let [a, b] = [least, most].map(|corner| (f64::from(corner[axis]) - origin[axis]) / direction[axis]);
                // A line that runs along a face gives a NaN, and is inside.
                if a.is_nan() || b.is_nan() { [enters, leaves] } else { [enters.max(a.min(b)), leaves.min(a.max(b))] }
            })
        })
    }
}
