//! Stage inputs: what each vertex or pixel is given, matched by semantic or by location.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavecheck_ir::{Api, Global, GlobalId, Interface, Module, Op, Rate, Scalar, Space, Type, Types};

use crate::image::Component;
use crate::inputs::{Inputs, Launch};
use crate::pipeline::{DataFormat, Pipeline, PipelineError, VertexAttribute};

/// The most scalars in one input variable, and in all the threads' copies of it.
const MAX_INPUT_SCALARS: u64 = 1 << 12;
const MAX_TOTAL_SCALARS: u64 = 1 << 27;
/// How far across and down its render target a pixel shader runs when it runs alone.
const LONE_PIXEL_SPAN: u32 = 64;

/// An input or output variable, as the rows of a signature.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// The vertices or primitives that one variable covers; 1 for [`Rate::Thread`].
    pub copies: u32,
    pub count: u32,
    pub scalar: Scalar,
    pub width: u32,
}

impl Rows {
    pub fn of(types: &Types, ty: Type, rate: Rate) -> Self {
        let (copies, one) = match types.member_count(ty).zip(types.member(ty, 0)) {
            Some(array) if rate != Rate::Thread => array,
            _ => (1, ty),
        };
        let mut row = one;
        while let (Some(_), Some(element)) = (types.as_aggregate(row), types.member(row, 0)) {
            row = element;
        }
        let width = u32::from(row.width());
        let count = (types.leaf_count(one).min(MAX_INPUT_SCALARS) as u32) / width;
        Self { copies: copies.min(MAX_INPUT_SCALARS as u32), count, scalar: row.scalar().unwrap_or(Scalar::I32), width }
    }

    /// The scalars of the variable for each of `threads`, given those of `(thread, copy, row, component)`.
    pub fn collect(self, threads: usize, scalar: impl Fn(usize, usize, usize, usize) -> u64) -> Vec<u64> {
        let [copies, rows, width] = [self.copies, self.count, self.width].map(|n| n as usize);
        let at = |n: usize| scalar(n / width / rows / copies, n / width / rows % copies, n / width % rows, n % width);
        (0..threads * copies * rows * width).map(at).collect()
    }
}

/// The semantic of one row with its index, such as `TEXCOORD3`; empty if there is none.
pub(crate) fn semantic_key(interface: &Interface, row: u32) -> String {
    match interface.semantic.as_str() {
        "" => String::new(),
        semantic => format!("{semantic}{}", interface.index.wrapping_add(row)),
    }
}

/// One row of a signature, for many threads.
pub(crate) struct Column {
    /// As [`semantic_key`] spells it.
    pub semantic: String,
    pub location: Option<u32>,
    pub scalar: Scalar,
    pub width: usize,
    pub values: Vec<u64>,
}

impl Column {
    /// Reads `channels` numbers at the start of each element.
    fn decode<'a>(
        name: &str,
        location: Option<u32>,
        format: DataFormat,
        channels: usize,
        elements: impl Iterator<Item = &'a [u8]>,
    ) -> Self {
        let component = format.component();
        let scalar = match component {
            Component::F64 => Scalar::F64,
            _ if component.reads_as_f32() => Scalar::F32,
            _ => Scalar::I64,
        };
        let numbers = elements.flat_map(|bytes| bytes.chunks_exact(format.byte_len()).take(channels));
        let index = if name.is_empty() || name.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
        let semantic = name.to_ascii_uppercase() + index;
        Self {
            semantic,
            location,
            scalar,
            width: channels.max(1),
            values: numbers.map(|n| component.decode(n)).collect(),
        }
    }

    pub fn threads(&self) -> usize {
        self.values.len() / self.width
    }

    /// One component as a `scalar`. Threads wrap around, and missing components are 0, 0, 0, 1.
    pub fn read(&self, thread: usize, component: usize, scalar: Scalar) -> u64 {
        if component >= self.width || self.values.is_empty() {
            return from_number(scalar, if component == 3 { 1.0 } else { 0.0 });
        }
        let bits = self.values[thread % self.threads() * self.width + component];
        match scalar {
            Scalar::Bool => (bits != 0).into(),
            _ if scalar != self.scalar && scalar.is_float() && self.scalar.is_float() => {
                scalar.float_bits(self.scalar.float_value(bits))
            }
            _ => bits & scalar.mask(),
        }
    }

    pub fn number(&self, thread: usize, component: usize) -> f64 {
        f64::from_bits(self.read(thread, component, Scalar::F64))
    }
}

/// The bits of a number as a `scalar`.
pub(crate) fn from_number(scalar: Scalar, number: f64) -> u64 {
    if scalar.is_float() { scalar.float_bits(number) } else { number as u64 & scalar.mask() }
}

/// The column that feeds one row of an input. Vulkan goes by location first, and D3D by semantic.
pub(crate) fn find_column<'c>(columns: &'c [Column], interface: &Interface, row: u32, api: Api) -> Option<&'c Column> {
    let (semantic, location) = (semantic_key(interface, row), interface.location.map(|first| first.wrapping_add(row)));
    let by_semantic = columns.iter().find(|column| !semantic.is_empty() && column.semantic == semantic);
    let at_location = |column: &&Column| location.is_some() && column.location == location;
    match api {
        Api::Vulkan => columns.iter().find(at_location).or(by_semantic),
        Api::Direct3D => by_semantic.or_else(|| {
            columns.iter().filter(|column| semantic.is_empty() || column.semantic.is_empty()).find(at_location)
        }),
    }
}

pub(crate) fn input_globals(module: &Module) -> impl Iterator<Item = (GlobalId, &Interface, Rows)> {
    module.globals.iter().filter_map(|(id, Global { space, ty, interface, .. })| {
        let interface = interface.as_ref().filter(|_| *space == Space::Input)?;
        Some((id, interface, Rows::of(&module.types, *ty, interface.rate)))
    })
}

fn listed_columns(pipeline: &Pipeline) -> Vec<Column> {
    let column = |input: &crate::pipeline::StageInput| {
        let buffer = pipeline.buffer(&input.buffer)?;
        let (elements, channels) =
            (buffer.data[0].chunks_exact(buffer.element_len()), buffer.element_len() / buffer.format.byte_len());
        Some(Column::decode(&input.semantic, input.location, buffer.format, channels, elements))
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
        Ok(Column::decode(name, Some(location), *format, *channels as usize, vertices))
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
            find_column(&listed, interface, row, Api::Direct3D)
                .or_else(|| find_column(&attributes, interface, row, module.target.api))
        };
        let columns: Vec<_> = (0..rows.count).map(find).collect();
        let is_system_value = interface.semantic.starts_with("SV_") && interface.semantic != "SV_POSITION";
        if !is_system_value && columns.iter().all(Option::is_none) && is_read(module, id) {
            let name = &module.globals[id].name;
            return Err(error(format!("no vertex attribute feeds `{name}` ({})", semantic_key(interface, 0))));
        }
        let values = rows.collect(threads, |thread, _, row, component| match columns[row] {
            Some(column) => column.read(thread, component, rows.scalar),
            None if interface.semantic == "SV_VERTEXID" => thread as u64,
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
    for (id, interface, rows) in input_globals(module) {
        check_size(pipeline, rows, threads)?;
        let columns: Vec<_> = (0..rows.count).map(|row| find_column(&listed, interface, row, Api::Direct3D)).collect();
        let names: Vec<_> = (0..rows.count)
            .map(|row| match interface.location {
                Some(location) if module.target.api == Api::Vulkan => location.wrapping_add(row).to_string(),
                _ => semantic_key(interface, row),
            })
            .collect();
        // Vertex `v` of a pixel's triangle takes the element `v` further on.
        let values = rows.collect(threads, |thread, vertex, row, component| match columns[row] {
            Some(column) => column.read(thread + vertex, component, rows.scalar),
            None if interface.semantic == "SV_POSITION" => {
                let [x, y] = place(thread).map(|at| at as f64 + 0.5);
                from_number(rows.scalar, [x, y, 0.5, 1.0][component % 4])
            }
            None => {
                let pick = (FxBuildHasher.hash_one((&names[row], component, thread + vertex)) % 16) as f64;
                from_number(rows.scalar, if rows.scalar.is_float() { (pick + 0.5) / 16.0 } else { pick % 4.0 })
            }
        });
        inputs.stage_inputs.push((id, values));
    }
    let outside = |thread| stated.is_none() && (place(thread)[0] >= width || place(thread)[1] >= height);
    let mut helpers: Vec<_> = (0..threads).map(outside).collect();
    for &lane in pipeline.dispatch.helper_lanes.iter().filter(|&&lane| (lane as usize) < threads) {
        helpers[lane as usize] = true;
    }
    inputs.launch = Launch::Threads { helpers };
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
