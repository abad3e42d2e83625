//! Checks that the parts of a pipeline fit together.

use super::fields::Result;
use super::*;
use wavecheck_interp::image::Shape;

/// The most vertices or pixels that one stage may run on.
const MAX_THREADS: u32 = 1 << 24;

impl Pipeline {
    pub(super) fn validate(&self) -> Result<()> {
        self.validate_stages()?;
        self.resources().try_for_each(|(_, resource)| self.validate_resource(resource))?;
        self.validate_bindings()?;
        self.validate_structures()?;
        self.validate_shader_table()?;
        self.results.iter().try_for_each(|result| self.validate_result(result))
    }

    pub(super) fn named(&self, name: &str, line: u32) -> Result<&Buffer> {
        self.buffer(name).ok_or_else(|| PipelineError::new(line, format!("`Buffers` has no `{name}`")))
    }

    fn validate_stages(&self) -> Result<()> {
        use Stage::*;
        let mut stages: Vec<_> = self.shaders.iter().map(|shader| shader.stage).collect();
        stages.sort_by_key(|&stage| stage as u8);
        let line = self.shaders.last().map_or(1, |shader| shader.line);
        let is_of_rays = !stages.is_empty() && stages.iter().all(|stage| stage.is_of_rays());
        let draws = matches!(stages[..], [Vertex, Pixel, ref rest @ ..] | [Vertex, ref rest @ ..] if matches!(rest, [] | [Geometry] | [Hull, Domain] | [Hull, Domain, Geometry]));
        if !is_of_rays
            && !draws
            && !matches!(stages[..], [_] | [Pixel, Mesh] | [Mesh, Amplification] | [Pixel, Mesh, Amplification])
        {
            return Err(PipelineError::new(line, format!("the stages {stages:?} do not form a pipeline")));
        }
        let Bindings { topology, patch_control_points, .. } = self.bindings;
        if draws && [topology == Topology::PatchList, patch_control_points.is_some()] != [stages.contains(&Hull); 2] {
            return Err(PipelineError::new(
                self.bindings.line,
                "a hull shader, `Topology: PatchList` and `PatchControlPoints` go together",
            ));
        }
        let Dispatch { groups, vertex_count, pixel_count, ref helper_lanes, primitive_count, line, .. } = self.dispatch;
        let problem = match () {
            () if groups != [1; 3] && !is_of_rays && !stages.iter().any(|stage| stage.is_dispatched()) => {
                "`DispatchGroupCount` needs a compute, amplification, mesh or ray tracing shader".into()
            }
            () if is_of_rays && groups.iter().fold(1u32, |all, &count| all.saturating_mul(count)) > MAX_THREADS => {
                format!("the launch exceeds the limit of {MAX_THREADS} rays")
            }
            () if primitive_count.is_some() && !matches!(stages[..], [Geometry | Hull | Domain]) => {
                "`PrimitiveCount` needs a geometry, hull or domain shader that runs alone".into()
            }
            () if vertex_count.is_some() && stages[0] != Vertex => "`VertexCount` needs a vertex shader".into(),
            () if pixel_count.is_some_and(|count| stages != [Pixel] || count % 4 != 0) => {
                "`PixelCount` needs a pixel shader that runs alone, and a multiple of four".into()
            }
            () if helper_lanes.iter().any(|&lane| Some(lane) >= pixel_count) => {
                "`HelperLanes` must be less than `PixelCount`".into()
            }
            () if vertex_count.max(pixel_count).max(primitive_count) > Some(MAX_THREADS) => {
                format!("the count exceeds the limit of {MAX_THREADS} threads")
            }
            () => return Ok(()),
        };
        Err(PipelineError { line, message: problem })
    }

    fn validate_resource(&self, resource: &Resource) -> Result<()> {
        let Resource { name, kind, line, .. } = resource;
        if kind.has_sampler() && self.sampler(name).is_none() {
            return Err(PipelineError::new(*line, format!("`Samplers` has no `{name}`")));
        }
        if *kind == ResourceKind::AccelerationStructure && self.structures.top.iter().all(|top| top.name != *name) {
            return Err(PipelineError::new(*line, format!("`TLAS` has no `{name}`")));
        }
        if !kind.has_buffer() {
            return Ok(());
        }
        let buffer = self.named(name, *line)?;
        let problem = match (kind.shape(), buffer.extent) {
            (Some(_), _) if buffer.channels > 4 => "more than four `Channels`",
            (None | Some(Shape::Buffer), _) => return whole_elements(buffer),
            (Some(_), None) => "no `OutputProps`",
            (Some(shape), Some(extent)) if extent.size[shape.axes()..].iter().any(|&size| size != 1) => {
                "too many dimensions; `Layers` makes an array"
            }
            (Some(Shape::Cube), Some(Extent { size: [width, height, _], layers, .. }))
                if width != height || layers % 6 != 0 =>
            {
                "faces that are not square, or `Layers` that are not a multiple of six"
            }
            _ => return Ok(()),
        };
        Err(PipelineError::new(buffer.line, format!("buffer `{name}` is bound as a {kind:?}, but has {problem}")))
    }

    fn validate_bindings(&self) -> Result<()> {
        let Bindings { vertex_buffer, render_target, stage_inputs, payload, line, .. } = &self.bindings;
        for name in vertex_buffer.iter().chain(payload) {
            self.named(name, *line)?;
        }
        for input in stage_inputs {
            whole_elements(self.named(&input.buffer, *line)?)?;
        }
        match render_target.as_ref().map(|name| self.named(name, *line)).transpose()? {
            Some(Buffer { extent: None, name, line, .. }) => {
                Err(PipelineError::new(*line, format!("the render target `{name}` has no `OutputProps`")))
            }
            _ => Ok(()),
        }
    }

    fn validate_result(&self, result: &Expectation) -> Result<()> {
        let actual = self.named(&result.actual, result.line)?.format;
        let expected = self.named(&result.expected, result.line)?.format;
        if result.rule != Rule::Exact && (actual != expected || actual.float(0).is_none()) {
            let message = format!("this rule needs one float format, not {actual:?} and {expected:?}");
            return Err(PipelineError::new(result.line, message));
        }
        Ok(())
    }
}

fn whole_elements(buffer: &Buffer) -> Result<()> {
    let (name, bytes, stride) = (&buffer.name, buffer.byte_len(), buffer.element_len());
    if bytes % stride != 0 {
        let message = format!("buffer `{name}` holds {bytes} bytes, which do not fill its stride of {stride}");
        return Err(PipelineError::new(buffer.line, message));
    }
    Ok(())
}
