//! Runs a whole pipeline, stage after stage, and leaves the results in its buffers.

#[cfg(test)]
mod tests;

use wavecheck_ir::{Interface, Module, Rate, Scalar, ShaderFlags, Stage};

use crate::bind::{bind, bind_resources, shader_stage, write_back};
use wavecheck_interp::engine::{Cell, Run};
use wavecheck_interp::image::Shape;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::raster::{Geometry, Primitive, Target};
use wavecheck_interp::signature::{Column, Rows, semantic_key};
use wavecheck_pipeline::{Pipeline, PipelineError, Topology};

/// How many quads one run of a pixel shader takes, which bounds the memory for their inputs.
const QUADS_PER_RUN: usize = 1 << 14;

/// Runs one shader on its inputs. It should fail unless the run finished.
pub type RunShader<'a, E> = dyn FnMut(&Module, &Inputs) -> Result<Run, E> + 'a;

/// Runs `pipeline` with one module for each of its `Shaders`, in any order.
pub fn execute<E: From<PipelineError>>(
    pipeline: &mut Pipeline,
    modules: &[&Module],
    run: &mut RunShader<E>,
) -> Result<(), E> {
    for shader in &pipeline.shaders {
        let given = modules.iter().filter(|module| shader_stage(module.entry.stage) == Some(shader.stage)).count();
        if given != 1 || modules.len() != pipeline.shaders.len() {
            let wanted: Vec<_> =
                pipeline.shaders.iter().map(|shader| <&str>::from(shader.stage).to_lowercase()).collect();
            let given: Vec<_> = modules.iter().map(|module| module.entry.stage.to_string()).collect();
            let message =
                format!("the pipeline needs the stages [{}], but was given [{}]", wanted.join(", "), given.join(", "));
            return Err(PipelineError::new(shader.line, message).into());
        }
    }
    let stage = |stage| modules.iter().copied().find(|module| module.entry.stage == stage);
    let mut driver = Driver { pipeline, run };
    let pixel = stage(Stage::Pixel).filter(|_| modules.len() > 1);
    let mut drawing = pixel.map(|pixel| driver.begin_drawing(pixel)).transpose()?;
    match (stage(Stage::Amplification), stage(Stage::Mesh), stage(Stage::Vertex)) {
        (Some(amplification), Some(mesh), _) => {
            for group in driver.run_alone(amplification)?.groups {
                let [x, y, z] = group.counts[..] else { continue };
                let payload = group.payload.iter().map(|(_, cell)| cell.bits).collect();
                let launch = Launch::Groups { count: [x, y, z].map(|count| count.bits as u32), payload };
                let run = driver.run_stage(mesh, &Inputs { launch, ..bind_resources(driver.pipeline, mesh)? })?;
                driver.draw(&mut drawing, || mesh_geometry(mesh, &run))?;
            }
        }
        (None, Some(mesh), _) => {
            let run = driver.run_alone(mesh)?;
            driver.draw(&mut drawing, || mesh_geometry(mesh, &run))?;
        }
        (_, _, Some(vertex)) => {
            let (run, topology) = (driver.run_alone(vertex)?, driver.pipeline.bindings.topology);
            driver.draw(&mut drawing, || vertex_geometry(vertex, &run, topology))?;
        }
        _ => modules.iter().try_for_each(|module| driver.run_alone(module).map(drop))?,
    }
    if let Some(Drawing { buffer, target, .. }) = drawing {
        pipeline.buffers[buffer].data[0] = target.bytes;
    }
    Ok(())
}

struct Driver<'a, 'r, E> {
    pipeline: &'a mut Pipeline,
    run: &'a mut RunShader<'r, E>,
}

struct Drawing<'m> {
    pixel: &'m Module,
    /// The render target's place among the pipeline's buffers.
    buffer: usize,
    target: Target,
}

impl<E: From<PipelineError>> Driver<'_, '_, E> {
    fn run_stage(&mut self, module: &Module, inputs: &Inputs) -> Result<Run, E> {
        let run = (self.run)(module, inputs)?;
        write_back(self.pipeline, |index| run.memories[index].bytes());
        Ok(run)
    }

    fn run_alone(&mut self, module: &Module) -> Result<Run, E> {
        self.run_stage(module, &bind(self.pipeline, module)?)
    }

    fn begin_drawing<'m>(&self, pixel: &'m Module) -> Result<Drawing<'m>, PipelineError> {
        let bindings = &self.pipeline.bindings;
        let buffer = bindings.render_target.as_ref().and_then(|name| self.pipeline.buffer_index(name));
        let buffer =
            buffer.ok_or_else(|| PipelineError::new(bindings.line, "drawing needs a `RenderTarget` in `Bindings`"))?;
        let given = &self.pipeline.buffers[buffer];
        let mut desc = given.image(Shape::D2);
        desc.format.channels = (given.element_len() / given.format.byte_len()).clamp(1, 4) as u8;
        Ok(Drawing { pixel, buffer, target: Target::new(desc, given.byte_len(), pixel.target.api) })
    }

    fn draw(&mut self, drawing: &mut Option<Drawing>, geometry: impl FnOnce() -> Geometry) -> Result<(), E> {
        let Some(Drawing { pixel, target, .. }) = drawing else { return Ok(()) };
        let geometry = geometry();
        let early = pixel.target.options.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
        let mut quads = geometry.quads(target.size()).peekable();
        while quads.peek().is_some() {
            let mut quads: Vec<_> = quads.by_ref().take(QUADS_PER_RUN).collect();
            if early {
                target.test_early(&mut quads);
            }
            let inputs = Inputs {
                stage_inputs: geometry.pixel_inputs(pixel, &quads),
                launch: Launch::Threads { helpers: quads.iter().flat_map(|quad| quad.helpers()).collect() },
                ..bind_resources(self.pipeline, pixel)?
            };
            let run = self.run_stage(pixel, &inputs)?;
            target.merge(&quads, &columns(pixel, &run, Rate::Thread), early, |thread| run.discarded[thread].bits == 0);
        }
        Ok(())
    }
}

/// The outputs of one rate, row by row.
fn columns(module: &Module, run: &Run, rate: Rate) -> Vec<Column> {
    let mut columns = Vec::new();
    for output in &run.outputs {
        let global = &module.globals[output.global];
        let Some(interface) = global.interface.as_ref().filter(|interface| interface.rate == rate) else { continue };
        let Rows { count, scalar, width, .. } = Rows::of(&module.types, global.ty, rate);
        columns.extend((0..count).map(|row| {
            let rows = output.cells.chunks_exact(width as usize).skip(row as usize).step_by(count as usize);
            Column {
                semantic: semantic_key(interface, row),
                location: interface.location.map(|first| first.wrapping_add(row)),
                scalar,
                width: width as usize,
                values: rows.flatten().map(|cell| cell.bits).collect(),
            }
        }));
    }
    columns
}

fn vertex_geometry(module: &Module, run: &Run, topology: Topology) -> Geometry {
    let corners = match topology {
        Topology::PointList => 1,
        Topology::LineList => 2,
        Topology::TriangleList => 3,
    };
    let primitive =
        |index| Primitive { index, vertices: [0, 1, 2].map(|corner: usize| index * corners + corner.min(corners - 1)) };
    let primitives = (0..run.discarded.len() / corners).map(primitive).collect();
    Geometry { vertices: columns(module, run, Rate::Thread), per_primitive: Vec::new(), primitives, corners }
}

/// A primitive that names a vertex past its group's count is dropped.
fn mesh_geometry(module: &Module, run: &Run) -> Geometry {
    let (vertices, per_primitive) = (columns(module, run, Rate::Vertex), columns(module, run, Rate::Primitive));
    let per_group = |column: &Column| column.threads() / run.groups.len().max(1);
    let mut primitives = Vec::new();
    let indices = per_primitive.iter().find(|column| column.semantic.starts_with(Interface::INDICES));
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
