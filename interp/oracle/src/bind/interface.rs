//! Stage inputs: what each vertex or pixel is given, matched by semantic or by location.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavecheck_ir::{Api, GlobalId, Module, Op, Scalar, Stage, SystemValue, Type};

use wavecheck_interp::image::Component;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::signature::{Column, Rows, find_column, from_number, input_globals, semantic_key};
use wavecheck_pipeline::{Pipeline, PipelineError, VertexAttribute};

/// The most scalars in all the threads' copies of one input variable.
const MAX_TOTAL_SCALARS: u64 = 1 << 27;
/// How far across and down its render target a pixel shader runs when it runs alone.
const LONE_PIXEL_SPAN: u32 = 64;

/// How many primitives a stage runs on when nothing says.
const LONE_PRIMITIVES: usize = 8;

fn listed_columns(pipeline: &Pipeline) -> Vec<Column> {
    let column = |input: &wavecheck_pipeline::StageInput| {
        let buffer = pipeline.buffer(&input.buffer)?;
        let (elements, channels) =
            (buffer.data[0].chunks_exact(buffer.element_len()), buffer.element_len() / buffer.format.byte_len());
        Some(Column::decode(&input.semantic, input.location, buffer.format.component(), channels, elements))
    };
    pipeline.bindings.stage_inputs.iter().filter_map(column).collect()
}

fn attribute_columns(pipeline: &Pipeline) -> Result<Vec<Column>, PipelineError> {
    let bindings = &pipeline.bindings;
    let Some(buffer) = bindings.vertex_buffer.as_ref().and_then(|name| pipeline.buffer(name)) else {
        return Ok(Vec::new());
    };
    let stride: usize = bindings.vertex_attributes.iter().map(VertexAttribute::byte_len).sum();
    let column = |(location, attribute): (u32, &VertexAttribute)| {
        let VertexAttribute { name, format, channels, offset } = attribute;
        if *offset as usize + attribute.byte_len() > stride {
            let message = format!("the attribute `{name}` ends past the {stride} bytes of a vertex");
            return Err(PipelineError::new(bindings.line, message));
        }
        let vertices = buffer.data[0].chunks_exact(stride).map(|vertex| &vertex[*offset as usize..]);
        Ok(Column::decode(name, Some(location), format.component(), *channels as usize, vertices))
    };
    (0..).zip(&bindings.vertex_attributes).map(column).collect()
}

pub(super) fn bind_vertices(pipeline: &Pipeline, module: &Module, inputs: &mut Inputs) -> Result<(), PipelineError> {
    let (listed, attributes) = (listed_columns(pipeline), attribute_columns(pipeline)?);
    let error = |message: String| PipelineError::new(pipeline.bindings.line, message);
    let supplied = listed.iter().chain(&attributes).map(Column::threads).max();
    let threads = pipeline.dispatch.vertex_count.map(|count| count as usize).or(supplied);
    let threads = threads.ok_or_else(|| error("a vertex shader needs a `VertexBuffer` or a `VertexCount`".into()))?;
    for (id, interface, rows) in input_globals(module) {
        check_size(pipeline, rows, threads)?;
        let find = |row| {
            find_column(&listed, &interface, row, Api::Direct3D)
                .or_else(|| find_column(&attributes, &interface, row, module.target.api))
        };
        let columns: Vec<_> = (0..rows.count).map(find).collect();
        let is_system_value = interface.system().is_some_and(|value| value != SystemValue::Position);
        if !is_system_value && columns.iter().all(Option::is_none) && is_read(module, id) {
            let name = &module.globals[id].name;
            return Err(error(format!("no vertex attribute feeds `{name}` ({})", semantic_key(&interface, 0))));
        }
        let values = rows.collect(threads, |thread, _, row, component| match columns[row] {
            Some(column) => column.read(thread, component, rows.scalar),
            None if interface.is(SystemValue::VertexId) => thread as u64,
            None => 0,
        });
        inputs.stage_inputs.push((id, values));
    }
    inputs.launch = Launch::Threads { helpers: vec![false; threads] };
    Ok(())
}

fn check_size(pipeline: &Pipeline, rows: Rows, threads: usize) -> Result<(), PipelineError> {
    if u64::from(rows.copies * rows.count * rows.width).saturating_mul(threads as u64) > MAX_TOTAL_SCALARS {
        let message = format!("a stage input exceeds the limit of {MAX_TOTAL_SCALARS} scalars over all threads");
        return Err(PipelineError::new(pipeline.dispatch.line, message));
    }
    Ok(())
}

fn is_read(module: &Module, global: GlobalId) -> bool {
    module.reachable_functions().into_iter().map(|id| &module.functions[id]).any(|function| {
        let mut args = function.all_insts().into_iter().flat_map(|inst| &function[inst].args);
        args.any(|&arg| *function.def(arg) == wavecheck_ir::Def::Global(global))
    })
}

/// A pixel shader with no stage before it runs on the listed inputs. Those not listed get the
/// pixels of the render target in order, and numbers that depend only on the input's name.
pub(super) fn bind_pixels(pipeline: &Pipeline, module: &Module, inputs: &mut Inputs) -> Result<(), PipelineError> {
    let listed = listed_columns(pipeline);
    let target = pipeline.bindings.render_target.as_ref().and_then(|name| pipeline.buffer(name)?.extent);
    let [width, height] = [0, 1].map(|axis| target.map_or(4, |extent| extent.size[axis].min(LONE_PIXEL_SPAN)) as usize);
    let supplied = listed.iter().map(Column::threads).max().map(|threads| threads.next_multiple_of(4));
    let stated = pipeline.dispatch.pixel_count.map(|count| count as usize).or(supplied);
    let threads = stated.unwrap_or(4 * width.div_ceil(2) * height.div_ceil(2));
    let place = |thread: usize| {
        let (quad, across) = (thread / 4, width.div_ceil(2));
        [quad % across * 2 + thread % 2, quad / across * 2 + thread / 2 % 2]
    };
    inputs.stage_inputs = listed_inputs(pipeline, module, threads, |thread| thread, place)?;
    let outside = |thread| stated.is_none() && (place(thread)[0] >= width || place(thread)[1] >= height);
    let mut helpers: Vec<_> = (0..threads).map(outside).collect();
    for &lane in pipeline.dispatch.helper_lanes.iter().filter(|&&lane| (lane as usize) < threads) {
        helpers[lane as usize] = true;
    }
    inputs.launch = Launch::Threads { helpers };
    Ok(())
}

/// Each input from its listed buffer, or else numbers that depend only on its name. `element` is a thread's in those
/// buffers, and `place` its pixel.
fn listed_inputs(
    pipeline: &Pipeline,
    module: &Module,
    threads: usize,
    element: impl Fn(usize) -> usize,
    place: impl Fn(usize) -> [usize; 2],
) -> Result<Vec<(GlobalId, Vec<u64>)>, PipelineError> {
    let listed = listed_columns(pipeline);
    let mut inputs = Vec::new();
    for (id, interface, rows) in input_globals(module) {
        check_size(pipeline, rows, threads)?;
        let columns: Vec<_> = (0..rows.count).map(|row| find_column(&listed, &interface, row, Api::Direct3D)).collect();
        let names: Vec<_> = (0..rows.count)
            .map(|row| match interface.location {
                Some(location) if module.target.api == Api::Vulkan => location.wrapping_add(row).to_string(),
                _ => semantic_key(&interface, row),
            })
            .collect();
        // Vertex `v` of a primitive takes the element `v` further on.
        let values = rows.collect(threads, |thread, vertex, row, component| match columns[row] {
            Some(column) => column.read(element(thread) + vertex, component, rows.scalar),
            None if interface.is(SystemValue::Position) && module.entry.stage == Stage::Pixel => {
                let [x, y] = place(thread).map(|at| at as f64 + 0.5);
                from_number(rows.scalar, [x, y, 0.5, 1.0][component % 4])
            }
            None => {
                let pick = (FxBuildHasher.hash_one((&names[row], component, element(thread) + vertex)) % 16) as f64;
                from_number(rows.scalar, if rows.scalar.is_float() { (pick + 0.5) / 16.0 } else { pick % 4.0 })
            }
        });
        inputs.push((id, values));
    }
    Ok(inputs)
}

/// A geometry, hull, domain or ray stage that runs alone.
pub(super) fn bind_primitives(pipeline: &Pipeline, module: &Module, inputs: &mut Inputs) -> Result<(), PipelineError> {
    let supplied = || listed_columns(pipeline).iter().map(Column::threads).max().unwrap_or(LONE_PRIMITIVES);
    let count = match pipeline.dispatch.primitive_count {
        _ if module.entry.stage.is_of_rays() => pipeline.dispatch.groups.iter().map(|&count| count as usize).product(),
        Some(count) => count as usize,
        None => supplied(),
    };
    let each = module.entry.threads.iter().product::<u32>() as usize;
    inputs.stage_inputs = listed_inputs(pipeline, module, count * each, |thread| thread / each, |_| [0; 2])?;
    inputs.launch = match module.entry.stage {
        Stage::Hull => Launch::Groups { count: [count as u32, 1, 1], payload: Vec::new() },
        _ => Launch::Threads { helpers: vec![false; count] },
    };
    Ok(())
}

/// The scalars of a `Payload` follow one another, each aligned to its own size.
pub(super) fn groups(pipeline: &Pipeline, module: &Module) -> Launch {
    let mut payload = Vec::new();
    let bytes = pipeline.bindings.payload.as_ref().and_then(|name| pipeline.buffer(name)).map(|buffer| &buffer.data[0]);
    if let Some((bytes, ty)) = bytes.and_then(|bytes| Some((bytes, payload_type(module)?))) {
        let mut offset = 0usize;
        module.types.for_each_leaf(ty, &mut |leaf| {
            let scalar = leaf.scalar().unwrap_or(Scalar::I32);
            let start = offset.next_multiple_of(scalar.bytes() as usize);
            offset = start + scalar.bytes() as usize;
            let bits = bytes.get(start..offset).map(|bytes| Component::U64.decode(bytes));
            payload.extend(bits.map(|bits| if scalar == Scalar::Bool { (bits != 0).into() } else { bits }));
        });
    }
    Launch::Groups { count: pipeline.dispatch.groups, payload }
}

fn payload_type(module: &Module) -> Option<Type> {
    module.functions.values().find_map(|function| {
        let inst = function.all_insts().into_iter().find(|&inst| function[inst].op == Op::GetMeshPayload)?;
        let pointee = module.types.as_pointer(function.ty(function.result(inst)))?.pointee;
        (module.types.leaf_count(pointee) <= MAX_TOTAL_SCALARS).then_some(pointee)
    })
}
