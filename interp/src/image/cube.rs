//! Cube maps: from a direction to a face and a place on it, and across the edges between faces.

use super::interval::Interval;

/// For each face, the axis and sign of the direction's component that runs along u, and along v.
const FACE_AXES: [[(usize, f64); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

/// The face that `direction` points at. Ties go to z, then y.
pub(super) fn face(direction: [f64; 3]) -> usize {
    let [x, y, z] = direction.map(f64::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// Whether every direction within the intervals points at `face`.
pub(super) fn stays_on(face: usize, direction: [Interval; 3]) -> bool {
    let major = direction[face / 2].abs().low;
    direction.iter().all(|component| component.is_point())
        || (0..3).all(|axis| axis == face / 2 || direction[axis].abs().high < major)
}

/// Where `direction` meets `face`, from 0 to 1 on both axes.
pub(super) fn project(face: usize, direction: [Interval; 3]) -> [Interval; 2] {
    let major = direction[face / 2].abs();
    FACE_AXES[face].map(|(axis, sign)| (direction[axis] / major).scale(0.5 * sign).shift(0.5))
}

/// How fast [`project`] moves when `direction` moves by `gradient`.
pub(super) fn project_gradient(face: usize, direction: [Interval; 3], gradient: [Interval; 3]) -> [Interval; 2] {
    let (major, major_gradient) = (direction[face / 2], gradient[face / 2]);
    FACE_AXES[face].map(|(axis, _)| {
        let across = (direction[axis] / major * major_gradient).scale(-1.0);
        ((gradient[axis] + across) / major).scale(0.5)
    })
}

/// The face and texel that `(x, y)` on `face` stands for, when it may lie just past an edge.
pub(super) fn wrap(face_index: usize, texel: [i64; 2], size: u32) -> (usize, [u32; 2]) {
    let size = f64::from(size);
    let mut direction = [0.0; 3];
    direction[face_index / 2] = if face_index.is_multiple_of(2) { 1.0 } else { -1.0 };
    for ((axis, sign), index) in FACE_AXES[face_index].into_iter().zip(texel) {
        direction[axis] = sign * ((index as f64 + 0.5) / size * 2.0 - 1.0);
    }
    let neighbour = face(direction);
    let place = project(neighbour, direction.map(Interval::point));
    (neighbour, place.map(|at| (at.low * size).min(size - 1.0) as u32))
}
