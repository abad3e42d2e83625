//! The built-in object types: buffers, textures, samplers and the rest.

use wavecheck_ir::Access::{self, RasterOrdered, Read, ReadWrite};
use wavecheck_ir::{RegisterClass, Shape, Topology};

/// What tells apart objects of one shape and access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Plain,
    Append,
    Consume,
    TextureBuffer,
    /// Sampler feedback for a texture of this shape.
    Feedback(Shape),
    /// With the flags that all its rays have.
    RayQuery(u32),
    /// Where a geometry shader sends its vertices.
    Stream(Topology),
    /// `ResourceDescriptorHeap` or `SamplerDescriptorHeap`.
    Heap,
    /// An element of a heap, which becomes whatever it is converted to.
    HeapEntry,
    /// Belongs to a feature that is left out. It can be named but not used.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectKind {
    pub name: &'static str,
    pub shape: Shape,
    pub access: Access,
    pub role: Role,
}

impl ObjectKind {
    pub const fn special(name: &'static str, role: Role) -> Self {
        ObjectKind { name, shape: Shape::Opaque, access: Read, role }
    }

    pub fn is_writable(self) -> bool {
        self.access != Read
    }

    /// The shape that its coordinates have.
    pub fn addressed_as(self) -> Shape {
        if let Role::Feedback(shape) = self.role { shape } else { self.shape }
    }

    /// Whether it is bound from outside the shader.
    pub fn is_resource(self) -> bool {
        !matches!(self.role, Role::RayQuery(_) | Role::Stream(_) | Role::Heap | Role::HeapEntry)
    }

    pub fn register_class(self) -> RegisterClass {
        match self.shape {
            Shape::Constant if self.role == Role::Plain => RegisterClass::B,
            Shape::Sampler | Shape::ComparisonSampler => RegisterClass::S,
            _ if self.is_writable() => RegisterClass::U,
            _ => RegisterClass::T,
        }
    }
}

macro_rules! objects {
    ($name:expr; $($($text:literal)|+ => $shape:ident $access:ident $role:expr,)*) => {
        match $name {
            $($($text => Some(ObjectKind { name: $text, shape: Shape::$shape, access: $access, role: $role }),)+)*
            _ => None,
        }
    };
}

pub(crate) fn object_name(name: &str) -> Option<ObjectKind> {
    use Role::{Feedback, Plain, Refused};
    objects! { if name == "sampler" { "SamplerState" } else { name };
        "ConstantBuffer" => Constant Read Plain,
        "TextureBuffer" => Constant Read Role::TextureBuffer,
        "StructuredBuffer" => Structured Read Plain,
        "RWStructuredBuffer" => Structured ReadWrite Plain,
        "RasterizerOrderedStructuredBuffer" => Structured RasterOrdered Plain,
        "AppendStructuredBuffer" => Structured ReadWrite Role::Append,
        "ConsumeStructuredBuffer" => Structured ReadWrite Role::Consume,
        "ByteAddressBuffer" => Raw Read Plain,
        "RWByteAddressBuffer" => Raw ReadWrite Plain,
        "RasterizerOrderedByteAddressBuffer" => Raw RasterOrdered Plain,
        "Buffer" => TypedBuffer Read Plain,
        "RWBuffer" => TypedBuffer ReadWrite Plain,
        "RasterizerOrderedBuffer" => TypedBuffer RasterOrdered Plain,
        "Texture1D" => Texture1D Read Plain,
        "RWTexture1D" => Texture1D ReadWrite Plain,
        "RasterizerOrderedTexture1D" => Texture1D RasterOrdered Plain,
        "Texture1DArray" => Texture1DArray Read Plain,
        "RWTexture1DArray" => Texture1DArray ReadWrite Plain,
        "RasterizerOrderedTexture1DArray" => Texture1DArray RasterOrdered Plain,
        "Texture2D" => Texture2D Read Plain,
        "RWTexture2D" => Texture2D ReadWrite Plain,
        "RasterizerOrderedTexture2D" => Texture2D RasterOrdered Plain,
        "Texture2DArray" => Texture2DArray Read Plain,
        "RWTexture2DArray" => Texture2DArray ReadWrite Plain,
        "RasterizerOrderedTexture2DArray" => Texture2DArray RasterOrdered Plain,
        "Texture2DMS" => Texture2DMs Read Plain,
        "RWTexture2DMS" => Texture2DMs ReadWrite Plain,
        "Texture2DMSArray" => Texture2DMsArray Read Plain,
        "RWTexture2DMSArray" => Texture2DMsArray ReadWrite Plain,
        "Texture3D" => Texture3D Read Plain,
        "RWTexture3D" => Texture3D ReadWrite Plain,
        "RasterizerOrderedTexture3D" => Texture3D RasterOrdered Plain,
        "TextureCube" => TextureCube Read Plain,
        "TextureCubeArray" => TextureCubeArray Read Plain,
        "SamplerState" => Sampler Read Plain,
        "SamplerComparisonState" => ComparisonSampler Read Plain,
        "FeedbackTexture2D" => Opaque ReadWrite Feedback(Shape::Texture2D),
        "FeedbackTexture2DArray" => Opaque ReadWrite Feedback(Shape::Texture2DArray),
        "RaytracingAccelerationStructure" => Scene Read Plain,
        "RayQuery" => Opaque Read Role::RayQuery(0),
        "PointStream" => Opaque Read Role::Stream(Topology::Point),
        "LineStream" => Opaque Read Role::Stream(Topology::Line),
        "TriangleStream" => Opaque Read Role::Stream(Topology::Triangle),
        "SubpassInput" => Subpass Read Plain,
        "SubpassInputMS" => SubpassMs Read Plain,
        "sampler1D" | "sampler2D" | "sampler3D" | "samplerCUBE" => Opaque Read Refused("Direct3D 9 samplers"),
        "DispatchNodeInputRecord" | "RWDispatchNodeInputRecord" | "GroupNodeInputRecords" | "RWGroupNodeInputRecords"
            | "ThreadNodeInputRecord" | "RWThreadNodeInputRecord" | "EmptyNodeInput" | "NodeOutput" | "NodeOutputArray"
            | "EmptyNodeOutput" | "EmptyNodeOutputArray" | "GroupNodeOutputRecords" | "ThreadNodeOutputRecords"
            => Opaque Read Refused("work graphs"),
        "StateObjectConfig" | "GlobalRootSignature" | "LocalRootSignature" | "SubobjectToExportsAssociation"
            | "RaytracingShaderConfig" | "RaytracingPipelineConfig" | "RaytracingPipelineConfig1" | "TriangleHitGroup"
            | "ProceduralPrimitiveHitGroup" => Opaque Read Refused("subobjects as values"),
    }
}
