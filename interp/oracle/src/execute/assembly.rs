//! What one stage of a draw hands to the next: vertices, and the primitives that they make.

use wavecheck_interp::engine::{Cell, Run};
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::raster::{Geometry, Primitive};
use wavecheck_interp::signature::{Column, Rows, element, find_column, from_number, input_globals, semantic_key};
use wavecheck_interp::tessellator::{Point, Tessellation};
use wavecheck_ir::{Module, Partitioning, Rate, Scalar, Stage, SystemValue, Topology, Winding};

/// One primitive, or what one thread is given of it.
#[derive(Clone, Default)]
pub(super) struct Item {
    /// Its `SV_PrimitiveID`, which is also its place among the patches.
    id: usize,
    vertices: Vec<usize>,
    instance: u32,
    place: Point,
}

#[derive(Default)]
pub(super) struct Assembly {
    vertices: Vec<Column>,
    /// The constants of each patch.
    patches: Vec<Column>,
    pub primitives: Vec<Item>,
}

/// `count` vertices, so many at a time.
fn runs_of(corners: usize, count: usize) -> Vec<Item> {
    let item = |id| Item { id, vertices: (id * corners..(id + 1) * corners).collect(), ..Item::default() };
    (0..count / corners).map(item).collect()
}

impl Assembly {
    pub fn of_vertices(module: &Module, run: &Run, corners: usize) -> Self {
        let primitives = runs_of(corners, run.discarded.len());
        Self { vertices: columns(module, run, Rate::Thread), patches: Vec::new(), primitives }
    }

    pub fn of_patches(hull: &Module, run: &Run) -> Self {
        let corners = hull.entry.threads[0] as usize;
        let [vertices, patches] = [Rate::Vertex, Rate::Patch].map(|rate| columns(hull, run, rate));
        Self { vertices, patches, primitives: runs_of(corners, corners * run.groups.len()) }
    }

    /// With what the domain shader made of the points.
    pub fn of_points(domain: &Module, run: &Run, primitives: Vec<Item>) -> Self {
        Self { vertices: columns(domain, run, Rate::Thread), patches: Vec::new(), primitives }
    }

    /// The strips of the first stream, which is the one that is drawn.
    pub fn of_strips(module: &Module, run: &Run, threads: &[Item]) -> Self {
        let corners = match module.entry.topology {
            Some(Topology::Point) => 1,
            Some(Topology::Line) => 2,
            Some(Topology::Triangle) | None => 3,
        };
        let mut primitives = Vec::new();
        for (&thread, (effects, _)) in &run.effects {
            let emitted: Vec<_> = effects.iter().filter(|effect| effect.stream == 0).collect();
            for strip in emitted.chunk_by(|_, next| next.operands[0].1.bits == 0) {
                for (position, window) in strip.windows(corners).enumerate() {
                    let mut vertices: Vec<usize> = window.iter().map(|effect| effect.vertex).collect();
                    if corners == 3 && position % 2 == 1 {
                        vertices.swap(1, 2);
                    }
                    primitives.push(Item { id: threads[thread as usize].id, vertices, ..Item::default() });
                }
            }
        }
        Self { vertices: columns(module, run, Rate::Thread), patches: Vec::new(), primitives }
    }

    /// The threads of a hull or geometry shader.
    pub fn threads(&self, module: &Module) -> Vec<Item> {
        let each = module.entry.primitives.instances.unwrap_or(module.entry.threads[0]);
        self.primitives.iter().flat_map(|item| (0..each).map(|instance| Item { instance, ..item.clone() })).collect()
    }

    /// The threads of a domain shader, and the primitives between them. SPIR-V lets either stage state the modes.
    pub fn tessellate(&self, stages: [&Module; 2]) -> Option<[Vec<Item>; 2]> {
        let [one, other] = stages.map(|module| module.entry.primitives);
        let domain = one.domain.or(other.domain)?;
        let partitioning = one.partitioning.or(other.partitioning).unwrap_or(Partitioning::Integer);
        let winding = one.winding.or(other.winding).unwrap_or(Winding::Clockwise);
        let gives_points = stages.iter().any(|module| module.entry.topology == Some(Topology::Point));
        let (mut threads, mut primitives) = (Vec::new(), Vec::new());
        for patch in &self.primitives {
            let factors = |kind: SystemValue| {
                let column = |row| self.patches.iter().find(|it| it.semantic == format!("{}{row}", kind.semantic()));
                [0, 1, 2, 3].map(|row| column(row).map_or(0.0, |column| column.number(patch.id, 0)))
            };
            let [edges, inside] = [SystemValue::TessFactor, SystemValue::InsideTessFactor].map(factors);
            let made = Tessellation::new(domain, partitioning, winding, &edges, &inside);
            let first = threads.len();
            let corners =
                if gives_points { (0..made.points.len()).map(|point| vec![point]).collect() } else { made.primitives };
            let item = |own: Vec<usize>| Item {
                id: patch.id,
                vertices: own.iter().map(|at| first + at).collect(),
                ..Item::default()
            };
            primitives.extend(corners.into_iter().map(item));
            threads.extend(made.points.into_iter().map(|place| Item { place, ..patch.clone() }));
        }
        Some([threads, primitives])
    }

    /// Makes `inputs` those of these threads of the next stage.
    pub fn feed(&self, module: &Module, threads: &[Item], inputs: &mut Inputs) {
        let is_triangle = module.entry.primitives.domain == Some(wavecheck_ir::Domain::Tri);
        for (id, interface, rows) in input_globals(module) {
            let given = if interface.rate == Rate::Patch { &self.patches } else { &self.vertices };
            let sources: Vec<_> =
                (0..rows.count).map(|row| find_column(given, &interface, row, module.target.api)).collect();
            let values = rows.collect(threads.len(), |thread, vertex, row, component| {
                let Item { id, ref vertices, instance, place: [u, v] } = threads[thread];
                let number = match (interface.rate, sources[row], interface.system()) {
                    (Rate::Patch, Some(column), _) => return column.read(id, component, rows.scalar),
                    (Rate::Vertex, Some(column), _) => {
                        return column.read(vertices[vertex % vertices.len()], component, rows.scalar);
                    }
                    (.., Some(SystemValue::PrimitiveId)) => id as f64,
                    (.., Some(SystemValue::GsInstanceId)) => instance.into(),
                    (.., Some(SystemValue::PatchVertices)) => vertices.len() as f64,
                    (.., Some(SystemValue::DomainLocation)) => {
                        [u, v, if is_triangle { 1.0 - u - v } else { 0.0 }][component % 3]
                    }
                    _ => 0.0,
                };
                from_number(rows.scalar, number)
            });
            inputs.stage_inputs.push((id, values));
        }
        inputs.launch = match module.entry.stage {
            Stage::Hull => Launch::Groups { count: [self.primitives.len() as u32, 1, 1], payload: Vec::new() },
            _ => Launch::Threads { helpers: vec![false; threads.len()] },
        };
    }

    /// The vertices of each primitive, if there is one.
    pub fn corners(&self) -> Option<usize> {
        self.primitives.first().map(|item| item.vertices.len())
    }

    pub fn into_geometry(self) -> Geometry {
        // Adjacent vertices are not drawn.
        let drawn: &[usize] = match self.corners() {
            Some(1) => &[0],
            Some(2) => &[0, 1],
            Some(4) => &[1, 2],
            Some(6) => &[0, 2, 4],
            _ => &[0, 1, 2],
        };
        let primitive = |item: &Item| Primitive {
            index: item.id,
            vertices: [0, 1, 2].map(|corner: usize| item.vertices[drawn[corner.min(drawn.len() - 1)]]),
        };
        let primitives = self.primitives.iter().map(primitive).collect();
        Geometry { vertices: self.vertices, per_primitive: Vec::new(), primitives, corners: drawn.len() }
    }
}

/// The outputs of one rate, row by row.
pub(super) fn columns(module: &Module, run: &Run, rate: Rate) -> Vec<Column> {
    let mut columns = Vec::new();
    for output in &run.outputs {
        let Some((interface, Rows { count, scalar, width, .. })) =
            element(module, output.global).filter(|(interface, _)| interface.rate == rate && interface.stream == 0)
        else {
            continue;
        };
        columns.extend((0..count).map(|row| {
            let rows = output.cells.chunks_exact(width as usize).skip(row as usize).step_by(count as usize);
            Column {
                semantic: semantic_key(&interface, row),
                location: interface.location.map(|first| first.wrapping_add(row)),
                scalar,
                width: width as usize,
                values: rows.flatten().map(|cell| cell.bits).collect(),
            }
        }));
    }
    columns
}

/// A primitive that names a vertex past its group's count is dropped.
pub(super) fn mesh_geometry(module: &Module, run: &Run) -> Geometry {
    let (vertices, per_primitive) = (columns(module, run, Rate::Vertex), columns(module, run, Rate::Primitive));
    let per_group = |column: &Column| column.threads() / run.groups.len().max(1);
    let mut primitives = Vec::new();
    let indices = per_primitive.iter().find(|column| column.is(SystemValue::Indices));
    if let Some((indices, most_vertices)) = indices.zip(vertices.first().map(per_group)) {
        for (group, output) in run.groups.iter().enumerate() {
            let [Cell { bits: vertex_count, .. }, Cell { bits: count, .. }] = output.counts[..] else { continue };
            for index in (0..per_group(indices).min(count as usize)).map(|at| group * per_group(indices) + at) {
                let own =
                    [0, 1, 2].map(|corner: usize| indices.read(index, corner.min(indices.width - 1), Scalar::I32));
                if own.iter().all(|&vertex| vertex < vertex_count) {
                    primitives
                        .push(Primitive { index, vertices: own.map(|vertex| group * most_vertices + vertex as usize) });
                }
            }
        }
    }
    let corners = indices.map_or(3, |indices| indices.width.min(3));
    Geometry { vertices, per_primitive, primitives, corners }
}
