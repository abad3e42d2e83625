//! What a generated program may use: the features, and the subset that each compiler supports.

use crate::choices::Choices;

bitflags::bitflags! {
    /// Parts of the language and of the execution model. Each program uses its own subset.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u128 {
        /// Signed integers.
        const SIGNED = 1 << 0;
        /// Floats whose arithmetic is exact, so that they may decide branches.
        const FLOATS = 1 << 1;
        /// Floats that round, and transcendental functions.
        const ROUNDING = 1 << 2;
        /// The `precise` qualifier.
        const PRECISE = 1 << 3;
        /// Reading the bits of a precise result, which needs round-to-nearest arithmetic.
        const PRECISE_BITS = 1 << 4;
        /// `-Gis`.
        const STRICT_MATH = 1 << 5;
        /// Native 16-bit types.
        const BITS_16 = 1 << 6;
        /// 64-bit integers.
        const INT_64 = 1 << 7;
        /// Doubles.
        const DOUBLES = 1 << 8;
        /// Minimum-precision types.
        const MIN_PRECISION = 1 << 9;
        /// Vectors of two to four components.
        const VECTORS = 1 << 10;
        /// Vectors of more than four components.
        const LONG_VECTORS = 1 << 11;
        /// Matrices, in both packings.
        const MATRICES = 1 << 12;
        /// Arrays.
        const ARRAYS = 1 << 13;
        /// Structs.
        const STRUCTS = 1 << 14;
        /// Functions besides the entry point.
        const FUNCTIONS = 1 << 15;
        /// `[noinline]`.
        const NOINLINE = 1 << 16;
        /// One variable passed to two `inout` parameters, written back from left to right.
        const ALIASED_ARGUMENTS = 1 << 17;
        /// Static variables and constant tables.
        const STATICS = 1 << 18;
        /// Methods, inheritance, namespaces, enums and macros.
        const CLASSES = 1 << 19;
        /// HLSL 2021 and later: short circuits, templates, operators and bit-fields.
        const MODERN = 1 << 20;
        /// Shader models above 6.0, and their intrinsics.
        const NEW_MODELS = 1 << 21;
        /// `[branch]`, `[flatten]`, `[unroll]` and `[loop]`.
        const HINTS = 1 << 22;
        /// Signed arithmetic that wraps.
        const SIGNED_OVERFLOW = 1 << 23;
        /// `%` with negative operands.
        const NEGATIVE_REMAINDER = 1 << 24;
        /// Shift counts past the width, which the compiler must mask.
        const WILD_SHIFTS = 1 << 25;
        /// Wave ops.
        const WAVES = 1 << 26;
        /// Wave ops where different selectors of a `switch` meet, which outside compilers leave open.
        const WAVES_IN_SWITCH = 1 << 27;
        /// `WaveMatch` and the `WaveMultiPrefix` ops.
        const PARTITIONS = 1 << 28;
        /// Quad ops.
        const QUADS = 1 << 29;
        /// Derivatives, and sampling that takes them.
        const DERIVATIVES = 1 << 30;
        /// `discard` and `clip`.
        const DISCARD = 1 << 31;
        /// Quads stay whole after a `discard`.
        const DEMOTION = 1 << 32;
        /// Groupshared memory.
        const GROUPSHARED = 1 << 33;
        /// Barriers, and reading what other threads wrote.
        const BARRIERS = 1 << 34;
        /// Atomics.
        const ATOMICS = 1 << 35;
        /// Byte-address buffers.
        const BYTE_BUFFERS = 1 << 36;
        /// Typed buffers, textures and samplers.
        const TEXTURES = 1 << 37;
        /// Arrays of resources, and resources in local variables.
        const RESOURCE_ARRAYS = 1 << 38;
        /// The descriptor heap.
        const HEAP = 1 << 39;
        /// Vertex and pixel shaders.
        const GRAPHICS_STAGES = 1 << 40;
        /// Mesh and amplification shaders.
        const MESH_STAGES = 1 << 41;
        /// In IR: the ops of AMD's ballot extension.
        const AMD_OPS = 1 << 42;
        /// In IR: Vulkan's memory model, with its marks on each access.
        const MEMORY_MODEL = 1 << 43;
        /// `-spirv`, which reads HLSL with Vulkan's layouts and makes `discard` end the lane.
        const SPIRV_OPTION = 1 << 44;
        /// Sampling in divergent flow, at a coordinate that the whole quad computed before it.
        const DIVERGENT_SAMPLES = 1 << 45;
        /// `precise` on aggregates, and on the native vectors of shader model 6.9.
        const PRECISE_ANYWHERE = 1 << 46;
        /// Dividing doubles, and converting them to or from integers, which not every device can.
        const DOUBLE_EXTENSIONS = 1 << 47;
        /// Append and consume buffers, and the counters of structured buffers.
        const COUNTERS = 1 << 48;
        /// The system values that not every device has.
        const OPTIONAL_SEMANTICS = 1 << 49;
        /// Assigning an array or a struct to itself.
        const SELF_COPIES = 1 << 50;
        /// `modf` and `frexp` of vectors.
        const SPLIT_VECTORS = 1 << 51;
        /// Wave ops in pixel shaders. In SPIR-V these cannot both leave out helper lanes and have maximal reconvergence.
        const WAVES_IN_PIXELS = 1 << 52;
        /// `-res-may-alias`, and in IR for Vulkan two resources on one binding.
        const ALIASED_RESOURCES = 1 << 53;
        /// The other shapes of texture, their queries, and atomics on every kind of resource.
        const RARE_RESOURCES = 1 << 54;
        /// Geometry, hull and domain shaders.
        const PRIMITIVE_STAGES = 1 << 55;
        /// The six stages of a ray tracing pipeline.
        const RAY_STAGES = 1 << 56;
        /// Ray queries.
        const RAY_QUERIES = 1 << 57;
        /// Vulkan's buffer addresses.
        const ADDRESSES = 1 << 58;
        /// A texture of any shape and texel type, with every way to read it.
        const IMAGES = 1 << 59;
        /// Resources as parameters.
        const PASSED_RESOURCES = 1 << 60;
        /// `inout` arguments that are swizzles, or have the other sign.
        const CONVERTED_ARGUMENTS = 1 << 61;
        /// Matrices with one row or one column.
        const THIN_MATRICES = 1 << 62;
        /// `packoffset`.
        const PACK_OFFSETS = 1 << 63;
        /// Push constants and specialisation constants.
        const VULKAN_CONSTANTS = 1 << 64;
        /// A geometry shader's second stream.
        const STREAMS = 1 << 65;
        /// In IR: atomics on floats.
        const FLOAT_ATOMICS = 1 << 66;
        /// In IR: volatile accesses.
        const VOLATILE = 1 << 67;
        /// In IR: pointers that a select, a branch or a loop chooses.
        const POINTER_VALUES = 1 << 68;
        /// In IR: a mode for denormals, and constants that are denormal.
        const DENORMALS = 1 << 69;
        /// `-validator-version`, on which shader flags depend.
        const OLD_VALIDATORS = 1 << 70;
        /// In IR: loads and stores past the end of a buffer, which read zero and are dropped.
        const OUT_OF_BOUNDS = 1 << 71;
        /// Casting a scalar to a struct, which sets every member.
        const STRUCT_CASTS = 1 << 100;
        /// Statics without an initialiser, which are zero.
        const ZEROED_STATICS = 1 << 101;
        /// Variables and buffer elements that are matrices of integers, which SPIR-V has no layout for.
        const INTEGER_MATRICES = 1 << 102;
        /// Wave ops in vertex shaders, where a device fills its waves as it likes.
        const WAVES_IN_VERTICES = 1 << 103;
        /// In IR: two pointer arguments into one variable, which a language without references cannot say.
        const ALIASED_POINTERS = 1 << 104;
    }
}

impl Features {
    /// The name of each, as a user writes it: `int-64` for [`Features::INT_64`].
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"))
    }

    /// The feature that a user writes so.
    pub fn named(name: &str) -> Option<Self> {
        Self::from_name(&name.to_uppercase().replace('-', "_"))
    }
}

/// What every program may use, where the profile allows it.
const UNDRAWN: Features = Features::STRUCT_CASTS
    .union(Features::ZEROED_STATICS)
    .union(Features::INTEGER_MATRICES)
    .union(Features::WAVES_IN_VERTICES)
    .union(Features::ALIASED_POINTERS);

/// How many programs in a hundred use each feature, where the profile allows it.
const POPULARITY: &[(Features, u32)] = &[
    (Features::SIGNED, 70),
    (Features::FLOATS, 55),
    (Features::ROUNDING, 40),
    (Features::PRECISE, 75),
    (Features::PRECISE_BITS, 50),
    (Features::STRICT_MATH, 6),
    (Features::BITS_16, 18),
    (Features::INT_64, 20),
    (Features::DOUBLES, 14),
    (Features::MIN_PRECISION, 15),
    (Features::VECTORS, 65),
    (Features::LONG_VECTORS, 10),
    (Features::MATRICES, 25),
    (Features::ARRAYS, 60),
    (Features::STRUCTS, 55),
    (Features::FUNCTIONS, 65),
    (Features::NOINLINE, 25),
    (Features::ALIASED_ARGUMENTS, 70),
    (Features::STATICS, 35),
    (Features::CLASSES, 25),
    (Features::MODERN, 80),
    (Features::NEW_MODELS, 90),
    (Features::HINTS, 55),
    (Features::SIGNED_OVERFLOW, 80),
    (Features::NEGATIVE_REMAINDER, 90),
    (Features::WILD_SHIFTS, 80),
    (Features::WAVES, 60),
    (Features::WAVES_IN_SWITCH, 100),
    (Features::PARTITIONS, 30),
    (Features::QUADS, 25),
    (Features::DERIVATIVES, 24),
    (Features::DISCARD, 75),
    (Features::DEMOTION, 100),
    (Features::GROUPSHARED, 40),
    (Features::BARRIERS, 45),
    (Features::ATOMICS, 30),
    (Features::BYTE_BUFFERS, 25),
    (Features::TEXTURES, 20),
    (Features::RESOURCE_ARRAYS, 15),
    (Features::HEAP, 12),
    (Features::GRAPHICS_STAGES, 16),
    (Features::MESH_STAGES, 20),
    (Features::AMD_OPS, 50),
    (Features::MEMORY_MODEL, 20),
    (Features::SPIRV_OPTION, 10),
    (Features::DIVERGENT_SAMPLES, 100),
    (Features::PRECISE_ANYWHERE, 100),
    (Features::DOUBLE_EXTENSIONS, 50),
    (Features::COUNTERS, 10),
    (Features::OPTIONAL_SEMANTICS, 40),
    (Features::SELF_COPIES, 100),
    (Features::SPLIT_VECTORS, 100),
    (Features::WAVES_IN_PIXELS, 100),
    (Features::ALIASED_RESOURCES, 20),
    (Features::RARE_RESOURCES, 25),
    (Features::PRIMITIVE_STAGES, 6),
    (Features::RAY_STAGES, 7),
    (Features::RAY_QUERIES, 5),
    (Features::ADDRESSES, 3),
    (Features::STREAMS, 60),
    (Features::FLOAT_ATOMICS, 30),
    (Features::IMAGES, 20),
    (Features::PASSED_RESOURCES, 40),
    (Features::CONVERTED_ARGUMENTS, 40),
    (Features::THIN_MATRICES, 30),
    (Features::PACK_OFFSETS, 25),
    (Features::VULKAN_CONSTANTS, 12),
    (Features::VOLATILE, 25),
    (Features::POINTER_VALUES, 50),
    (Features::DENORMALS, 30),
    (Features::OLD_VALIDATORS, 25),
    (Features::OUT_OF_BOUNDS, 30),
];

/// What [`Features::RARE_RESOURCES`] uses, whatever else a program has drawn.
const IN_RARE_RESOURCES: Features = Features::TEXTURES
    .union(Features::BYTE_BUFFERS)
    .union(Features::ATOMICS)
    .union(Features::INT_64)
    .union(Features::FLOATS);

/// What the compiler under test supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The features that a program may use.
    pub features: Features,
    /// Those among them that are known to crash the subject, and so are used a tenth as often.
    pub rare: Features,
}

impl Profile {
    /// wavecheck's own compiler: everything.
    pub const OURS: Self = Self { features: Features::all(), rare: Features::empty() };

    const BREAKS_DXC: Features = Features::PRECISE_ANYWHERE.union(Features::SELF_COPIES).union(Features::SPLIT_VECTORS);

    /// DXC, compiling to DXIL.
    pub const DXC: Self = Self { rare: Self::BREAKS_DXC, ..Self::OURS }
        .without(Features::SPIRV_OPTION)
        .without(Features::SIGNED_OVERFLOW)
        .without(Features::WAVES_IN_SWITCH)
        .without(Features::ADDRESSES)
        .without(Features::OLD_VALIDATORS)
        .without(Features::NOINLINE);

    /// spirv-opt, or any tool that is given the SPIR-V that wavecheck emits.
    pub const SPIRV_OPT: Self = Self::OURS
        .without(Features::SPIRV_OPTION)
        .without(Features::WAVES_IN_SWITCH)
        .without(Features::NEGATIVE_REMAINDER)
        .without(Features::PRECISE_BITS)
        .without(Features::DIVERGENT_SAMPLES)
        .without(Features::OPTIONAL_SEMANTICS)
        .without(Features::WAVES_IN_PIXELS)
        .without(Features::POINTER_VALUES)
        .without(Features::DENORMALS)
        .without(Features::OUT_OF_BOUNDS)
        .without(Features::OLD_VALIDATORS)
        .without(Features::ALIASED_RESOURCES);

    /// A compiler from HLSL to SPIR-V, such as DXC with `-spirv`.
    pub const HLSL_TO_SPIRV: Self = Self::SPIRV_OPT
        .without(Features::LONG_VECTORS)
        .without(Features::PARTITIONS)
        .without(Features::DEMOTION)
        .without(Features::STREAMS)
        .without(Features::HEAP);

    /// A Vulkan driver, running compute, vertex and pixel shaders on buffers.
    pub const VULKAN: Self = Self::HLSL_TO_SPIRV
        .without(Features::RARE_RESOURCES)
        .without(Features::AMD_OPS)
        .without(Features::FLOAT_ATOMICS)
        .without(Features::WAVES_IN_VERTICES)
        .without(Features::MESH_STAGES)
        .without(Features::PRIMITIVE_STAGES)
        .without(Features::RAY_STAGES)
        .without(Features::RAY_QUERIES)
        .without(Features::ADDRESSES)
        .without(Features::DERIVATIVES)
        .without(Features::TEXTURES)
        .without(Features::RESOURCE_ARRAYS);

    /// glslang's HLSL front end, which stops short of HLSL 2021.
    pub const GLSLANG: Self = Self::VULKAN
        .without(Features::GRAPHICS_STAGES)
        .without(Features::MODERN)
        .without(Features::COUNTERS)
        .without(Features::NEW_MODELS)
        .without(Features::CLASSES)
        .without(Features::NOINLINE)
        .without(Features::ALIASED_ARGUMENTS)
        .without(Features::STRICT_MATH)
        .without(Features::WILD_SHIFTS)
        .without(Features::BITS_16)
        .without(Features::INT_64)
        .without(Features::MIN_PRECISION);

    /// This profile, less `features`.
    pub const fn without(self, features: Features) -> Self {
        Self { features: self.features.difference(features), ..self }
    }

    /// The subset that one program uses. Leaving features out makes the rest meet more often.
    pub(crate) fn draw(&self, choices: &mut Choices) -> Features {
        let mut drawn = UNDRAWN;
        for group in POPULARITY.chunks(24) {
            for &(feature, popularity) in group {
                drawn.set(
                    feature,
                    choices.percent(if self.rare.contains(feature) { popularity / 10 } else { popularity }),
                );
            }
            choices.open();
        }
        if !self.features.contains(Features::TEXTURES) {
            drawn -= Features::IMAGES;
        }
        if !self.features.contains(IN_RARE_RESOURCES) {
            drawn -= Features::RARE_RESOURCES;
        }
        drawn & self.features
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::OURS
    }
}
