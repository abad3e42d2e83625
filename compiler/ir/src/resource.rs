//! Resources: what a shader binds, and the types of handles to them.

use cranelift_entity::entity_impl;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Claims, Layout, Type};

/// A resource of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceId(u32);
entity_impl!(ResourceId);

/// What kind of thing a resource is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Shape {
    /// A cbuffer or push constants; with a `t` register, a tbuffer.
    Constant,
    Structured,
    Raw,
    TypedBuffer,
    Texture1D,
    Texture1DArray,
    Texture2D,
    Texture2DArray,
    Texture2DMs,
    Texture2DMsArray,
    Texture3D,
    TextureCube,
    TextureCubeArray,
    Sampler,
    ComparisonSampler,
    /// An input attachment, read at the pixel's own position.
    Subpass,
    SubpassMs,
    /// An acceleration structure.
    Scene,
    /// All the memory that buffer addresses lead to.
    Addressed,
    /// A feedback texture or the like, which only opaque ops use.
    Opaque,
}

impl Shape {
    /// Whether `buffer_ptr` addresses it.
    pub const fn is_buffer(self) -> bool {
        matches!(self, Self::Constant | Self::Structured | Self::Raw | Self::Addressed)
    }

    /// Whether the image ops address it. A typed buffer is an image.
    pub const fn is_image(self) -> bool {
        self.dimensions() > 0
    }

    /// Whether it is a sampler of either kind.
    pub const fn is_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::ComparisonSampler)
    }

    /// Whether it has layers.
    pub const fn is_arrayed(self) -> bool {
        matches!(self, Self::Texture1DArray | Self::Texture2DArray | Self::Texture2DMsArray | Self::TextureCubeArray)
    }

    /// Whether a texel has several samples.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMs | Self::Texture2DMsArray | Self::SubpassMs)
    }

    /// Whether it is an input attachment.
    pub const fn is_subpass(self) -> bool {
        matches!(self, Self::Subpass | Self::SubpassMs)
    }

    /// Whether a direction addresses it.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::TextureCube | Self::TextureCubeArray)
    }

    /// The width of a gradient or offset: the coordinates without the array layer.
    pub const fn dimensions(self) -> u16 {
        match self {
            Self::TypedBuffer | Self::Texture1D | Self::Texture1DArray => 1,
            Self::Texture2D | Self::Texture2DArray | Self::Texture2DMs | Self::Texture2DMsArray => 2,
            Self::Subpass | Self::SubpassMs => 2,
            Self::Texture3D | Self::TextureCube | Self::TextureCubeArray => 3,
            Self::Constant | Self::Structured | Self::Raw | Self::Sampler | Self::ComparisonSampler | Self::Opaque => 0,
            Self::Scene | Self::Addressed => 0,
        }
    }

    /// The width of a coordinate, the array layer last.
    pub const fn coordinates(self) -> u16 {
        self.dimensions() + self.is_arrayed() as u16
    }

    /// The width of the result of `image_size`, the number of layers last.
    pub const fn size_components(self) -> u16 {
        self.coordinates() - self.is_cube() as u16
    }
}

/// What a shader may do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Access {
    Read,
    ReadWrite,
    RasterOrdered,
}

/// How writes to a resource reach other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Coherence {
    /// Within a group, across a barrier.
    #[default]
    Group,
    /// `globallycoherent`: across groups too.
    Coherent,
    /// Coherent, and no access may be merged or dropped.
    Volatile,
    /// Vulkan's memory model: only from a store marked available to a load marked visible.
    PerAccess,
}

/// The type of a handle to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HandleType {
    /// What kind of thing it is.
    pub shape: Shape,
    /// What a shader may do with it.
    pub access: Access,
    /// The declared contents, where known: a constant buffer's block, a structured buffer's element, an image's
    /// texel (always present, as a scalar or vector). Accesses bring their own layouts.
    pub element: Option<Layout>,
    /// The bytes between elements of a structured buffer, or the size of a constant buffer; else 0.
    pub stride: u32,
}

impl HandleType {
    /// With no declared contents.
    pub const fn new(shape: Shape, access: Access) -> Self {
        Self { shape, access, element: None, stride: 0 }
    }

    /// Whether a shader may store to it.
    pub const fn is_writable(self) -> bool {
        !matches!(self.access, Access::Read)
    }
}

/// The letter of a Direct3D register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum RegisterClass {
    B,
    T,
    U,
    S,
}

/// A Direct3D binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    /// Its letter.
    pub class: RegisterClass,
    /// Its number.
    pub index: u32,
    /// Its register space.
    pub space: u32,
}

/// A Vulkan binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VulkanBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The binding, in the same set, of the buffer that holds this one's counter.
    pub counter: Option<u32>,
}

/// How the application provides a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// HLSL knows both bindings, DXIL and SPIR-V only their own. A combined image sampler is two resources with
    /// one binding.
    Descriptor {
        /// For Direct3D.
        register: Option<Register>,
        /// For Vulkan.
        vulkan: Option<VulkanBinding>,
    },
    /// Vulkan's push constants.
    PushConstants,
    /// What follows a ray stage's identifier in the shader table.
    ShaderRecord,
    /// The one resource of [`Shape::Addressed`].
    Addresses,
    /// A raw buffer that describes one descriptor set to instrumented code.
    DescriptorState {
        /// The set that it describes.
        set: u32,
    },
    /// The raw buffer to which instrumented code logs.
    DebugLog,
}

/// A buffer, an image, a sampler or a scene, or an array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    /// As the source has it.
    pub name: String,
    /// A handle type.
    pub ty: Type,
    /// How the application provides it.
    pub binding: Binding,
    /// The number of descriptors, arrays of arrays flattened; `None` when unbounded.
    pub count: Option<u32>,
    /// How far its writes reach.
    pub coherence: Coherence,
    /// What else its declaration promises.
    pub claims: Claims,
}

impl Resource {
    /// What a module that uses buffer addresses declares.
    pub fn addressed(types: &mut crate::Types) -> Self {
        Self {
            name: "memory".into(),
            ty: types.handle(HandleType::new(Shape::Addressed, Access::ReadWrite)),
            binding: Binding::Addresses,
            count: Some(1),
            coherence: Coherence::Group,
            claims: Claims::default(),
        }
    }
}
