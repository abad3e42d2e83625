//! The kinds of resource that a pipeline can bind.

use strum::{EnumIter, EnumString, IntoStaticStr, VariantNames};

use wavecheck_interp::image::Shape;

/// D3D's four register files: `t`, `u`, `b` and `s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceClass {
    ReadOnly,
    ReadWrite,
    Constant,
    Sampler,
}

macro_rules! kinds {
    ($($name:ident: $class:ident, $shape:expr;)*) => {
        /// Arrays and multisampling are not kinds: a buffer's `OutputProps` states them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr, VariantNames)]
        pub enum ResourceKind {
            $($name,)*
        }

        impl ResourceKind {
            pub fn class(self) -> ResourceClass {
                match self {
                    $(Self::$name => ResourceClass::$class,)*
                }
            }

            /// The shape of a typed buffer or a texture.
            pub fn shape(self) -> Option<Shape> {
                match self {
                    $(Self::$name => $shape,)*
                }
            }
        }
    };
}

kinds! {
    StructuredBuffer: ReadOnly, None;
    ByteAddressBuffer: ReadOnly, None;
    Buffer: ReadOnly, Some(Shape::Buffer);
    Texture1D: ReadOnly, Some(Shape::D1);
    Texture2D: ReadOnly, Some(Shape::D2);
    Texture3D: ReadOnly, Some(Shape::D3);
    TextureCube: ReadOnly, Some(Shape::Cube);
    SampledTexture2D: ReadOnly, Some(Shape::D2);
    RWStructuredBuffer: ReadWrite, None;
    RWByteAddressBuffer: ReadWrite, None;
    RWBuffer: ReadWrite, Some(Shape::Buffer);
    RWTexture1D: ReadWrite, Some(Shape::D1);
    RWTexture2D: ReadWrite, Some(Shape::D2);
    RWTexture3D: ReadWrite, Some(Shape::D3);
    ConstantBuffer: Constant, None;
    Sampler: Sampler, None;
    AccelerationStructure: ReadOnly, None;
    ShaderRecord: Constant, None;
    AddressedBuffer: ReadWrite, None;
}

impl ResourceKind {
    /// Whether the resource's name is that of a buffer.
    pub fn has_buffer(self) -> bool {
        !matches!(self, Self::Sampler | Self::AccelerationStructure)
    }

    /// Whether shaders find it without a binding.
    pub fn is_unbound(self) -> bool {
        matches!(self, Self::ShaderRecord | Self::AddressedBuffer)
    }

    /// Whether the resource's name is that of a sampler.
    pub fn has_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::SampledTexture2D)
    }
}
