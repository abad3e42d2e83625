//! Runs a whole pipeline, stage after stage, and leaves the results in its buffers.

mod assembly;
mod rays;
#[cfg(test)]
mod tests;

use wavecheck_interp::engine::Run;
use wavecheck_interp::image::Shape;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::raster::{Geometry, Target};
use wavecheck_ir::{Module, Rate, ShaderFlags, Stage};
use wavecheck_pipeline::{Pipeline, PipelineError};

use self::assembly::{Assembly, Item, columns, mesh_geometry};
pub use self::rays::dispatch_rays;
use crate::bind::{bind, bind_resources, write_back};

/// How many quads one run of a pixel shader takes, which bounds the memory for their inputs.
const QUADS_PER_RUN: usize = 1 << 14;

/// Runs one shader on its inputs. It should fail unless the run finished.
pub type RunShader<'a, E> = dyn FnMut(&Module, &Inputs) -> Result<Run, E> + 'a;

/// Runs `pipeline` with one module for each of its `Shaders`, in any order. One with a shader table takes
/// [`dispatch_rays`].
pub fn execute<E: From<PipelineError>>(
    pipeline: &mut Pipeline,
    modules: &[&Module],
    run: &mut RunShader<E>,
) -> Result<(), E> {
    for shader in &pipeline.shaders {
        let given = modules.iter().filter(|module| module.entry.stage == shader.stage).count();
        if given != 1 || modules.len() != pipeline.shaders.len() {
            let wanted: Vec<_> = pipeline.shaders.iter().map(|shader| shader.stage.to_string()).collect();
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
            let run = driver.run_alone(vertex)?;
            let mut assembly = Assembly::of_vertices(vertex, &run, driver.pipeline.bindings.corners());
            if let Some((hull, domain)) = stage(Stage::Hull).zip(stage(Stage::Domain)) {
                assembly = driver.tessellate(&assembly, hull, domain)?;
            }
            if let Some(geometry) = stage(Stage::Geometry) {
                assembly = driver.expand(&assembly, geometry)?;
            }
            driver.draw(&mut drawing, || assembly.into_geometry())?;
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

    fn run_after(&mut self, earlier: &Assembly, module: &Module, threads: &[Item]) -> Result<Run, E> {
        let mut inputs = bind_resources(self.pipeline, module)?;
        earlier.feed(module, threads, &mut inputs);
        self.run_stage(module, &inputs)
    }

    fn tessellate(&mut self, given: &Assembly, hull: &Module, domain: &Module) -> Result<Assembly, E> {
        let patches = Assembly::of_patches(hull, &self.run_after(given, hull, &given.threads(hull))?);
        let no_domain = || PipelineError::new(0, "neither the hull shader nor the domain shader states a domain");
        let [threads, primitives] = patches.tessellate([hull, domain]).ok_or_else(no_domain)?;
        Ok(Assembly::of_points(domain, &self.run_after(&patches, domain, &threads)?, primitives))
    }

    fn expand(&mut self, given: &Assembly, geometry: &Module) -> Result<Assembly, E> {
        let wanted = geometry.entry.primitives.input.map(|input| input.vertices() as usize);
        if let Some((wanted, corners)) = wanted.zip(given.corners()).filter(|(wanted, corners)| wanted != corners) {
            let message = format!("the geometry shader takes {wanted} vertices at a time, and is given {corners}");
            return Err(PipelineError::new(self.pipeline.bindings.line, message).into());
        }
        let threads = given.threads(geometry);
        Ok(Assembly::of_strips(geometry, &self.run_after(given, geometry, &threads)?, &threads))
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
