//! From the text of a pipeline file to a [`Pipeline`].

use strum::{EnumString, VariantNames};

use super::buffer::BufferReader;
use super::fields::{Fields, Result};
use super::yaml::{self, Node};
use super::*;
use wavecheck_interp::image::CompareOp;

/// Supplies the bytes of a `DataFile`, given its path as written, or says why it cannot.
pub type ReadFile<'a> = dyn FnMut(&str) -> std::result::Result<Vec<u8>, String> + 'a;

const MAX_PUSH_CONSTANT_OFFSET: u32 = 1 << 16;

impl Pipeline {
    /// Reads and validates a pipeline file.
    pub fn parse(text: &str, read_file: &mut ReadFile) -> Result<Pipeline> {
        let root = yaml::parse(text)?;
        #[rustfmt::skip]
        let fields = root.fields(&[
            "Shaders", "Buffers", "Samplers", "DescriptorSets", "Results", "Bindings", "PushConstants",
            "DispatchParameters", "RuntimeSettings", "AccelerationStructures", "RayTracingPipelineConfig", "HitGroups",
            "ShaderBindingTable",
        ])?;
        fields.required("Shaders")?;
        let mut reader = BufferReader { read_file, total_bytes: 0 };
        let pipeline = Pipeline {
            shaders: fields.list("Shaders", shader)?,
            buffers: fields.list("Buffers", |node| reader.buffer(node))?,
            samplers: fields.list("Samplers", sampler)?,
            sets: fields.list("DescriptorSets", |set| set.fields(&["Resources"])?.list("Resources", resource))?,
            sets_line: fields.entry("DescriptorSets").map_or(root.line, |entry| entry.line),
            root_parameters: fields.or("RuntimeSettings", Vec::new(), root_parameters)?,
            push_constants: fields.list("PushConstants", |node| push_constants(node, &mut reader))?,
            bindings: fields.or("Bindings", Bindings { line: root.line, ..Default::default() }, bindings)?,
            dispatch: fields.or("DispatchParameters", Dispatch::default(), dispatch)?,
            results: fields.list("Results", expectation)?,
            structures: fields.or("AccelerationStructures", Structures::default(), Structures::parse)?,
            ray_tracing: RayTracing::parse(&fields)?,
        };
        pipeline.validate()?;
        Ok(pipeline)
    }
}

fn shader(node: &Node) -> Result<Shader> {
    let fields = node.fields(&["Stage", "Entry", "SpecializationConstants"])?;
    Ok(Shader {
        stage: fields.required("Stage")?.stage()?,
        entry: fields.required("Entry")?.string()?,
        specialization: fields.list("SpecializationConstants", specialization_constant)?,
        line: node.line,
    })
}

fn specialization_constant(node: &Node) -> Result<SpecializationConstant> {
    let fields = node.fields(&["ConstantID", "Type", "Value"])?;
    let format = fields.required("Type")?.variant()?;
    let id = fields.required("ConstantID")?.u32()?;
    Ok(SpecializationConstant { id, format, bits: fields.required("Value")?.number(format)? })
}

#[derive(PartialEq, EnumString, VariantNames)]
enum SamplerKind {
    Sampler,
    SamplerComparison,
}

fn sampler(node: &Node) -> Result<Sampler> {
    #[rustfmt::skip]
    let fields = node.fields(&[
        "Name", "Kind", "MinFilter", "MagFilter", "MipFilter", "Address", "MinLOD", "MaxLOD",
        "MipLODBias", "ComparisonOp",
    ])?;
    let default = SamplerDesc::default();
    let desc = SamplerDesc {
        min_filter: fields.or("MinFilter", default.min_filter, Node::variant)?,
        mag_filter: fields.or("MagFilter", default.mag_filter, Node::variant)?,
        mip_filter: fields.or("MipFilter", default.mip_filter, Node::variant)?,
        address: fields.or("Address", default.address, Node::variant)?,
        min_lod: fields.or("MinLOD", default.min_lod, Node::f32)?,
        max_lod: fields.or("MaxLOD", default.max_lod, Node::f32)?,
        lod_bias: fields.or("MipLODBias", default.lod_bias, Node::f32)?,
        compare: fields.or("ComparisonOp", default.compare, Node::variant)?,
    };
    let compares = fields.or("Kind", SamplerKind::Sampler, Node::variant)? == SamplerKind::SamplerComparison;
    if compares == (desc.compare == CompareOp::Never) {
        return Err(node.error("`Kind: SamplerComparison` and a `ComparisonOp` other than `Never` go together"));
    }
    Ok(Sampler { name: fields.required("Name")?.string()?, desc })
}

fn resource(node: &Node) -> Result<Resource> {
    let fields = node.fields(&[
        "Name",
        "Kind",
        "HasCounter",
        "DirectXBinding",
        "VulkanBinding",
        "HeapIndex",
        "Address",
        "IsReserved",
    ])?;
    // A reserved resource with every tile mapped behaves like any other.
    fields.optional("IsReserved", Node::bool)?;
    let resource = Resource {
        has_counter: fields.or("HasCounter", false, Node::bool)?,
        directx: fields.optional("DirectXBinding", |node| {
            let fields = node.fields(&["Register", "Space"])?;
            let register = fields.required("Register")?.u32()?;
            Ok(DirectXBinding { register, space: fields.or("Space", 0, Node::u32)? })
        })?,
        vulkan: fields.optional("VulkanBinding", |node| {
            let fields = node.fields(&["Binding", "CounterBinding", "Set"])?;
            let binding = fields.required("Binding")?.u32()?;
            Ok(VulkanBinding {
                set: fields.optional("Set", Node::u32)?,
                binding,
                counter: fields.optional("CounterBinding", Node::u32)?,
            })
        })?,
        heap_index: fields.optional("HeapIndex", |node| match node.u32()? {
            index @ ..HEAP_SIZE => Ok(index),
            _ => Err(node.error(format!("`HeapIndex` exceeds the limit of {HEAP_SIZE} descriptors"))),
        })?,
        address: fields.optional("Address", |node| node.number(DataFormat::UInt64))?,
        ..unbound(&fields, fields.required("Kind")?.variant()?)?
    };
    let problem = match (resource.directx, resource.vulkan, resource.heap_index) {
        _ if resource.address.is_some() != (resource.kind == ResourceKind::AddressedBuffer) => {
            "needs `Kind: AddressedBuffer` and an `Address` together"
        }
        (None, None, None) if resource.kind.is_unbound() => return Ok(resource),
        _ if resource.kind.is_unbound() => "is of a kind that has no binding",
        (None, None, None) => "has no binding: give it a `DirectXBinding`, a `VulkanBinding` or a `HeapIndex`",
        (Some(_), _, Some(_)) => "has both a `DirectXBinding` and a `HeapIndex`",
        _ => return Ok(resource),
    };
    Err(node.error(format!("resource `{}` {problem}", resource.name)))
}

fn unbound(fields: &Fields, kind: ResourceKind) -> Result<Resource> {
    let (name, line) = (fields.required("Name")?.string()?, fields.line);
    Ok(Resource { name, kind, has_counter: false, directx: None, vulkan: None, heap_index: None, address: None, line })
}

#[derive(EnumString, VariantNames)]
enum RootKind {
    Constant,
    DescriptorTable,
    RootDescriptor,
}

fn root_parameters(settings: &Node) -> Result<Vec<RootParameter>> {
    let parameter = |node: &Node| {
        let fields = node.fields(&["Kind", "Name", "Resource"])?;
        Ok(match fields.required("Kind")?.variant()? {
            RootKind::Constant => RootParameter::Constant(unbound(&fields, ResourceKind::ConstantBuffer)?),
            RootKind::DescriptorTable => RootParameter::Table,
            RootKind::RootDescriptor => {
                let fields = fields.required("Resource")?.fields(&["Name", "Kind"])?;
                RootParameter::Descriptor(unbound(&fields, fields.required("Kind")?.variant()?)?)
            }
        })
    };
    settings
        .fields(&["DirectX"])?
        .or("DirectX", Vec::new(), |directx| directx.fields(&["RootParameters"])?.list("RootParameters", parameter))
}

fn push_constants(node: &Node, reader: &mut BufferReader) -> Result<PushConstants> {
    let fields = node.fields(&["Stage", "Values"])?;
    let values = fields.list("Values", |node| {
        let fields = node.fields(&["Format", "Offset", "Data"])?;
        let (format, offset) = (fields.required("Format")?.variant()?, fields.required("Offset")?.u32()?);
        if offset > MAX_PUSH_CONSTANT_OFFSET {
            return Err(node.error(format!("`Offset` exceeds the limit of {MAX_PUSH_CONSTANT_OFFSET}")));
        }
        Ok(PushValue { format, offset, bytes: reader.numbers(fields.required("Data")?, format)? })
    })?;
    Ok(PushConstants { stage: fields.required("Stage")?.stage()?, values })
}

fn bindings(node: &Node) -> Result<Bindings> {
    let fields = node.fields(&[
        "VertexBuffer",
        "VertexAttributes",
        "RenderTarget",
        "Topology",
        "PatchControlPoints",
        "StageInputs",
        "Payload",
    ])?;
    Ok(Bindings {
        vertex_buffer: fields.optional("VertexBuffer", Node::string)?,
        vertex_attributes: fields.list("VertexAttributes", vertex_attribute)?,
        render_target: fields.optional("RenderTarget", Node::string)?,
        topology: fields.or("Topology", Topology::default(), Node::variant)?,
        patch_control_points: fields.optional("PatchControlPoints", |node| node.count(32))?,
        stage_inputs: fields.list("StageInputs", |node| {
            let fields = node.fields(&["Semantic", "Location", "Buffer"])?;
            let location = fields.optional("Location", Node::u32)?;
            let semantic = match location {
                Some(_) => fields.or("Semantic", String::new(), Node::string)?,
                None => fields.required("Semantic")?.string()?,
            };
            Ok(StageInput { semantic, location, buffer: fields.required("Buffer")?.string()? })
        })?,
        payload: fields.optional("Payload", Node::string)?,
        line: node.line,
    })
}

fn vertex_attribute(node: &Node) -> Result<VertexAttribute> {
    let fields = node.fields(&["Name", "Format", "Channels", "Offset"])?;
    Ok(VertexAttribute {
        name: fields.required("Name")?.string()?,
        format: fields.required("Format")?.variant()?,
        channels: fields.required("Channels")?.count(4)?,
        offset: fields.required("Offset")?.u32()?,
    })
}

fn dispatch(node: &Node) -> Result<Dispatch> {
    let fields = node.fields(&[
        "DispatchGroupCount",
        "VertexCount",
        "PixelCount",
        "HelperLanes",
        "PrimitiveCount",
        "AnswerSeed",
    ])?;
    let groups = fields.or("DispatchGroupCount", [1; 3], |list| match list.items()? {
        [x, y, z] => Ok([x.u32()?, y.u32()?, z.u32()?]),
        _ => Err(list.error("`DispatchGroupCount` needs three numbers")),
    })?;
    Ok(Dispatch {
        groups,
        vertex_count: fields.optional("VertexCount", Node::u32)?,
        pixel_count: fields.optional("PixelCount", Node::u32)?,
        helper_lanes: fields.list("HelperLanes", Node::u32)?,
        primitive_count: fields.optional("PrimitiveCount", Node::u32)?,
        answer_seed: fields.or("AnswerSeed", 0, Node::u32)?,
        line: node.line,
    })
}

#[derive(EnumString, VariantNames)]
enum RuleName {
    #[strum(serialize = "BufferExact")]
    Exact,
    #[strum(serialize = "BufferFloatULP")]
    Ulp,
    #[strum(serialize = "BufferFloatEpsilon")]
    Epsilon,
}

fn expectation(node: &Node) -> Result<Expectation> {
    let fields =
        node.fields(&["Result", "Rule", "Actual", "Expected", "ULPT", "Epsilon", "ZeroTolerance", "DenormMode"])?;
    let rule = match fields.required("Rule")?.variant()? {
        RuleName::Exact => Rule::Exact,
        RuleName::Ulp => Rule::Ulp {
            ulps: fields.required("ULPT")?.u32()?,
            zero_tolerance: fields.or("ZeroTolerance", 0.0, Node::f64)?,
        },
        RuleName::Epsilon => Rule::Epsilon(fields.required("Epsilon")?.f64()?),
    };
    Ok(Expectation {
        name: fields.required("Result")?.string()?,
        actual: fields.required("Actual")?.string()?,
        expected: fields.required("Expected")?.string()?,
        rule,
        denormals: fields.or("DenormMode", DenormMode::Any, Node::variant)?,
        line: node.line,
    })
}
