//! Writes the acceleration structures of an invented pipeline.
//!
//! Nothing is known of the rays, so the scene surrounds the origin: nested shells of many sizes, each with holes.

use fastrand::Rng;
use wavecheck_interp::rays::{InstanceFlags, Transform};
use wavecheck_pipeline::{BottomLevel, Boxes, Buffer, DataFormat, Placement, TopLevel, Triangles, VertexFormat};

use super::Writer;

/// Of the shells. A device has no trouble with these, and short and long rays each meet some.
const RADII: [f32; 6] = [0.5, 2.0, 4.0, 16.0, 64.0, 512.0];
/// Of an octahedron's eight faces, so many are opaque and so many are not. The rest are holes.
const FACES: [(usize, bool); 2] = [(3, true), (2, false)];

/// A number that is short, so that it is printed exactly, and not round, so that rays along an axis miss the edges.
fn about(centre: f32, spread: f32, rng: &mut Rng) -> f32 {
    centre + spread * (rng.i32(-32..32) as f32 + 0.5) / 32.0
}

/// Turns, stretches and moves a little.
fn placed(radius: f32, rng: &mut Rng) -> Transform {
    let first = rng.u32(..3) as usize;
    [0, 1, 2].map(|row| {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        [0, 1, 2, 3].map(|column| radius * about(if column == (row + first) % 3 { sign } else { 0.0 }, 0.25, rng))
    })
}

impl Writer<'_> {
    fn floats(&mut self, name: &str, numbers: impl IntoIterator<Item = f32>) -> String {
        let name = self.unique(name);
        let bytes = numbers.into_iter().flat_map(f32::to_le_bytes).collect();
        self.pipeline.buffers.push(Buffer::new(&name, DataFormat::Float32, bytes));
        name
    }

    fn shell(&mut self) -> BottomLevel {
        let mut octants: Vec<u32> = (0..8).collect();
        octants.sort_by_cached_key(|_| self.filler.rng.u32(..));
        let triangles = FACES.map(|(count, is_opaque)| {
            let corner = |octant: u32, axis: u32| {
                [0, 1, 2].map(|at| {
                    if at != axis {
                        0.0
                    } else if octant >> axis & 1 == 0 {
                        1.0
                    } else {
                        -1.0
                    }
                })
            };
            let corners = octants.drain(..count).flat_map(|octant| [0, 1, 2].map(|axis| corner(octant, axis)));
            Triangles {
                buffer: self.floats("triangles", corners.flatten()),
                format: VertexFormat::Solid,
                stride: 12,
                count: 3 * count as u32,
                indices: None,
                is_opaque,
                transform: wavecheck_interp::rays::IDENTITY,
            }
        });
        BottomLevel { name: "shell".into(), triangles: triangles.into(), ..BottomLevel::default() }
    }

    fn crates(&mut self) -> BottomLevel {
        let boxes = [true, false].map(|is_opaque| {
            let side = if is_opaque { 1.0 } else { -1.0 };
            let corners = [side - 0.375, -1.0, -1.0, side + 0.375, 1.0, 0.25];
            Boxes { buffer: self.floats("boxes", corners), stride: 24, count: 1, is_opaque }
        });
        BottomLevel { name: "crates".into(), boxes: boxes.into(), ..BottomLevel::default() }
    }

    pub fn structures(&mut self) {
        if self.scenes.is_empty() {
            return;
        }
        self.pipeline.structures.bottom = vec![self.shell(), self.crates()];
        let rng = &mut self.filler.rng;
        for (name, count) in std::mem::take(&mut self.scenes) {
            let mut instance = |radius| Placement {
                bottom: if rng.u32(..4) == 0 { "crates" } else { "shell" }.into(),
                transform: placed(radius, rng),
                id: rng.u32(..8),
                mask: if rng.bool() { 255 } else { rng.u8(1..) },
                contribution: rng.u32(..4),
                flags: InstanceFlags::from_bits_retain([0, 0, 0, 0, 1, 2, 4, 8][rng.u32(..8) as usize]),
            };
            let instances = (0..count).map(|_| RADII.map(&mut instance).into()).collect();
            self.pipeline.structures.top.push(TopLevel { name, instances, line: 0 });
        }
    }
}
