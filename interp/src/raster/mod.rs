//! The fixed stages around a pixel shader: from primitives to quads of inputs, and from its outputs
//! to a render target. Their state is the offload-test-suite's: no culling by facing, no blending,
//! one sample, and a depth test against a buffer that starts at 1.

mod coverage;
mod target;

pub use target::Target;

use wavecheck_ir::{Api, GlobalId, Interface, Interpolation, Module, Rate, Scalar, SystemValue};

use crate::signature::{Column, find_column, from_number, input_globals};
use coverage::{Fragment, Shape, blend};

/// What the stages before the rasteriser made.
pub struct Geometry {
    pub vertices: Vec<Column>,
    /// A mesh shader's outputs for each primitive.
    pub per_primitive: Vec<Column>,
    pub primitives: Vec<Primitive>,
    /// The vertices in a primitive: 1, 2 or 3.
    pub corners: usize,
}

#[derive(Clone, Copy)]
pub struct Primitive {
    /// Its place in the columns of [`Geometry::per_primitive`], and its `SV_PrimitiveID`.
    pub index: usize,
    /// A point or a line repeats its last vertex.
    pub vertices: [usize; 3],
}

/// Four pixels of one primitive, at least one of them covered.
pub struct Quad {
    primitive: Primitive,
    is_front: bool,
    fragments: [Fragment; 4],
}

impl Quad {
    pub fn helpers(&self) -> [bool; 4] {
        self.fragments.map(|fragment| !fragment.covered)
    }
}

impl Geometry {
    /// The quads of every primitive, in order. Without a position there are none.
    pub fn quads(&self, size: [u32; 2]) -> impl Iterator<Item = Quad> {
        let position = self.vertices.iter().find(|column| column.is(SystemValue::Position));
        let drawn = self.primitives.iter().filter(|primitive| !self.is_culled(primitive));
        drawn.filter_map(move |primitive| Some(self.primitive_quads(*primitive, position?, size))).flatten()
    }

    fn primitive_quads(&self, primitive: Primitive, position: &Column, size: [u32; 2]) -> impl Iterator<Item = Quad> {
        let clip = primitive.vertices.map(|vertex| [0, 1, 2, 3].map(|axis| position.number(vertex, axis)));
        let shape = Shape::new(clip, self.corners, size);
        let (is_front, distances) =
            (shape.is_front(), Vec::from_iter(self.distances(SystemValue::ClipDistance, &primitive)));
        shape.quads().filter_map(move |mut fragments| {
            for fragment in &mut fragments {
                fragment.covered &= distances.iter().all(|&distance| blend(distance, fragment.perspective) >= 0.0);
            }
            fragments.iter().any(|fragment| fragment.covered).then_some(Quad { primitive, is_front, fragments })
        })
    }

    fn is_culled(&self, primitive: &Primitive) -> bool {
        let mut flags = self.per_primitive.iter().filter(|column| column.is(SystemValue::CullPrimitive));
        flags.any(|column| column.read(primitive.index, 0, Scalar::Bool) != 0)
            || self
                .distances(SystemValue::CullDistance, primitive)
                .any(|at| !at.iter().any(|&distance| distance >= 0.0))
    }

    /// Each clip or cull distance, at the primitive's vertices.
    fn distances(&self, kind: SystemValue, primitive: &Primitive) -> impl Iterator<Item = [f64; 3]> {
        let columns = self.vertices.iter().filter(move |column| SystemValue::of(&column.semantic) == Some(kind));
        columns
            .flat_map(|column| (0..column.width).map(|at| primitive.vertices.map(|vertex| column.number(vertex, at))))
    }

    /// The inputs of a pixel shader for each lane of `quads`.
    pub fn pixel_inputs(&self, module: &Module, quads: &[Quad]) -> Vec<(GlobalId, Vec<u64>)> {
        let api = module.target.api;
        let inputs = input_globals(module).map(|(id, interface, rows)| {
            let find =
                |row| [&self.per_primitive, &self.vertices].map(|columns| find_column(columns, &interface, row, api));
            let sources: Vec<_> = (0..rows.count).map(find).collect();
            let values = rows.collect(4 * quads.len(), |thread, vertex, row, component| {
                let (quad, scalar) = (&quads[thread / 4], rows.scalar);
                let fragment = &quad.fragments[thread % 4];
                match sources[row] {
                    [Some(column), _] => column.read(quad.primitive.index, component, scalar),
                    [None, Some(column)] if !interface.is(SystemValue::Position) => {
                        let weights = match interface.interpolation {
                            _ if interface.rate == Rate::Vertex || !scalar.is_float() => None,
                            Interpolation::Flat => None,
                            Interpolation::Perspective => Some(fragment.perspective),
                            Interpolation::NoPerspective => Some(fragment.linear),
                        };
                        let vertices = quad.primitive.vertices;
                        match weights {
                            Some(weights) => {
                                scalar.float_bits(blend(vertices.map(|at| column.number(at, component)), weights))
                            }
                            None => column.read(vertices[vertex % 3], component, scalar),
                        }
                    }
                    _ => from_number(scalar, system_value(&interface, api, quad, fragment, component)),
                }
            });
            (id, values)
        });
        inputs.collect()
    }
}

fn system_value(interface: &Interface, api: Api, quad: &Quad, fragment: &Fragment, component: usize) -> f64 {
    let Fragment { x, y, covered, perspective, linear, depth, w } = *fragment;
    match interface.system() {
        Some(SystemValue::Position) => {
            [f64::from(x) + 0.5, f64::from(y) + 0.5, depth, if api == Api::Vulkan { 1.0 / w } else { w }][component % 4]
        }
        Some(SystemValue::IsFrontFace) => u8::from(quad.is_front).into(),
        Some(SystemValue::PrimitiveId) => quad.primitive.index as f64,
        Some(SystemValue::Coverage | SystemValue::InnerCoverage) => u8::from(covered).into(),
        Some(SystemValue::Barycentrics) if interface.interpolation == Interpolation::NoPerspective => {
            linear[component % 3]
        }
        Some(SystemValue::Barycentrics) => perspective[component % 3],
        _ => 0.0,
    }
}
