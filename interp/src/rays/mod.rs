//! Acceleration structures, and a ray's way through one.
//!
//! A scene is a plain list, tried primitive by primitive in doubles. A ray whose numbers have error bounds is traced
//! again with each moved by its bound, which gives bounds on the hit and shows which decisions are left open.

mod intersect;
#[cfg(test)]
mod tests;
mod traversal;

use std::sync::Arc;

pub use traversal::{Hit, Number, Traversal};

use crate::image::Approx;

/// Three rows of an affine map.
pub type Transform = [[f32; 4]; 3];

pub const IDENTITY: Transform = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

bitflags::bitflags! {
    /// With the bits that Direct3D and Vulkan share; likewise the next.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RayFlags: u32 {
        const FORCE_OPAQUE = 0x1;
        const FORCE_NON_OPAQUE = 0x2;
        const ACCEPT_FIRST_HIT = 0x4;
        const SKIP_CLOSEST_HIT = 0x8;
        const CULL_BACK_FACES = 0x10;
        const CULL_FRONT_FACES = 0x20;
        const CULL_OPAQUE = 0x40;
        const CULL_NON_OPAQUE = 0x80;
        const SKIP_TRIANGLES = 0x100;
        const SKIP_BOXES = 0x200;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstanceFlags: u8 {
        const NEVER_CULL = 0x1;
        const FRONT_IS_COUNTER_CLOCKWISE = 0x2;
        const FORCE_OPAQUE = 0x4;
        const FORCE_NON_OPAQUE = 0x8;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Solid {
    Triangle([[f32; 3]; 3]),
    /// Its least and its greatest corner.
    Box([[f32; 3]; 2]),
}

#[derive(Clone, Debug)]
pub struct Geometry {
    pub solids: Vec<Solid>,
    pub is_opaque: bool,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub geometries: Arc<[Geometry]>,
    pub to_world: Transform,
    pub id: u32,
    pub mask: u8,
    /// What it adds to the index of the hit group.
    pub contribution: u32,
    pub flags: InstanceFlags,
}

/// A top-level acceleration structure.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Tells it from the other scenes of its pipeline.
    pub number: u32,
    pub instances: Vec<Instance>,
}

impl Scene {
    pub fn solid_count(&self) -> usize {
        self.instances.iter().flat_map(|instance| &*instance.geometries).map(|geometry| geometry.solids.len()).sum()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub flags: RayFlags,
    pub mask: u8,
    pub origin: [Approx; 3],
    pub direction: [Approx; 3],
    pub t_min: Approx,
    pub t_max: Approx,
}

impl Ray {
    /// `numbers` are the origin, the least t, the direction and the greatest t.
    pub fn new(flags: u32, mask: u32, numbers: [Approx; 8]) -> Self {
        let [x, y, z, t_min, dx, dy, dz, t_max] = numbers;
        let flags = RayFlags::from_bits_retain(flags);
        Self { flags, mask: mask as u8, origin: [x, y, z], direction: [dx, dy, dz], t_min, t_max }
    }

    /// Whether a device has to make sense of it.
    pub fn is_valid(&self) -> bool {
        use RayFlags as F;
        let exclusive = [
            F::FORCE_OPAQUE | F::FORCE_NON_OPAQUE | F::CULL_OPAQUE | F::CULL_NON_OPAQUE,
            F::CULL_BACK_FACES | F::CULL_FRONT_FACES | F::SKIP_TRIANGLES,
            F::SKIP_TRIANGLES | F::SKIP_BOXES,
        ];
        F::all().contains(self.flags)
            && exclusive.iter().all(|&group| (self.flags & group).bits().count_ones() <= 1)
            && self.origin.iter().chain(&self.direction).all(|number| number.value.is_finite())
            && self.direction.iter().any(|number| number.value != 0.0)
            && (0.0..=self.t_max.value).contains(&self.t_min.value)
    }
}
