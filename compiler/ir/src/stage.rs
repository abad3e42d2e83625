//! The stages, and what an entry point tells the fixed functions around it.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// How the threads of a stage are launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Threads {
    /// In groups of [`crate::Entry::threads`].
    Groups,
    /// One for each vertex, primitive or pixel.
    Items,
    /// One for each ray.
    Rays,
    /// The model does not run the stage.
    Never,
}

/// One row of the stage table.
#[derive(Debug)]
pub struct StageInfo {
    /// What a pipeline file calls it.
    pub title: &'static str,
    /// The start of an HLSL profile, such as `ps`.
    pub profile: &'static str,
    /// What HLSL's `[shader]` calls it.
    pub attribute: &'static str,
    /// Its number in DXIL's metadata.
    pub dxil_kind: u32,
    /// The number of its execution model in SPIR-V.
    pub spirv_model: Option<u32>,
    threads: Threads,
}

macro_rules! stages {
    ($($(#[$meta:meta])* $stage:ident $profile:literal $attribute:literal $kind:literal $model:expr, $threads:ident;)*) => {
        /// What an entry point is for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray, strum::Display)]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs, reason = "some names say it all")]
        pub enum Stage {
            $($(#[$meta])* $stage,)*
        }

        impl Stage {
            /// Its row of the table.
            pub const fn info(self) -> &'static StageInfo {
                match self {
                    $(Self::$stage => &StageInfo {
                        title: stringify!($stage),
                        profile: $profile,
                        attribute: $attribute,
                        dxil_kind: $kind,
                        spirv_model: $model,
                        threads: Threads::$threads,
                    },)*
                }
            }
        }
    };
}

stages! {
    Compute "cs" "compute" 5 Some(5), Groups;
    Vertex "vs" "vertex" 1 Some(0), Items;
    Pixel "ps" "pixel" 0 Some(4), Items;
    Mesh "ms" "mesh" 13 Some(5365), Groups;
    Amplification "as" "amplification" 14 Some(5364), Groups;
    /// A group is a patch, with a thread for each control point of the output. The first thread gives the patch's
    /// constants after a barrier.
    Hull "hs" "hull" 3 Some(1), Groups;
    Domain "ds" "domain" 4 Some(2), Items;
    Geometry "gs" "geometry" 2 Some(3), Items;
    /// Stored IR may spell any ray stage `ray_tracing`.
    #[strum(to_string = "ray_generation", serialize = "ray_tracing")]
    RayGeneration "lib" "raygeneration" 7 Some(5313), Rays;
    Intersection "lib" "intersection" 8 Some(5314), Rays;
    AnyHit "lib" "anyhit" 9 Some(5315), Rays;
    ClosestHit "lib" "closesthit" 10 Some(5316), Rays;
    Miss "lib" "miss" 11 Some(5317), Rays;
    Callable "lib" "callable" 12 Some(5318), Rays;
    /// Of a work graph. It is imported only for its shader flags.
    Node "lib" "node" 15 None, Never;
    /// A function that a library exports, and that is no entry point.
    Library "lib" "" 6 None, Never;
}

impl Stage {
    /// The first stage whose row passes a test.
    pub fn find(test: impl Fn(&StageInfo) -> bool) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|stage| test(stage.info()))
    }

    /// Whether its threads come in groups.
    pub const fn has_groups(self) -> bool {
        matches!(self.info().threads, Threads::Groups)
    }

    /// Whether the source states the size of a group, and the application how many there are.
    pub const fn is_dispatched(self) -> bool {
        self.has_groups() && !matches!(self, Self::Hull)
    }

    /// Whether it belongs to a ray tracing pipeline. There `dispatch_thread_id` is the ray's place in the launch, and
    /// `group_count` the launch's size.
    pub const fn is_of_rays(self) -> bool {
        matches!(self.info().threads, Threads::Rays)
    }

    /// Whether the model runs it.
    pub const fn runs(self) -> bool {
        !matches!(self.info().threads, Threads::Never)
    }

    /// Whether the threads of a group share its outputs.
    pub const fn shares_outputs(self) -> bool {
        matches!(self, Self::Mesh | Self::Hull)
    }
}

/// What a geometry shader is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum InputPrimitive {
    Point,
    Line,
    Triangle,
    LineAdjacency,
    TriangleAdjacency,
}

impl InputPrimitive {
    /// How many it has.
    pub const fn vertices(self) -> u32 {
        [1, 2, 3, 4, 6][self as usize]
    }
}

/// What the tessellator cuts up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Domain {
    Isoline,
    Tri,
    Quad,
}

impl Domain {
    /// How many factors it has for its edges, and for its inside.
    pub const fn factors(self) -> [u32; 2] {
        [[2, 0], [3, 1], [4, 2]][self as usize]
    }
}

/// How the tessellator rounds a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Partitioning {
    Integer,
    Pow2,
    FractionalOdd,
    FractionalEven,
}

/// Which way the tessellator's triangles turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Winding {
    Clockwise,
    CounterClockwise,
}

/// What a geometry, hull or domain shader states about its primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Primitives {
    /// What a geometry shader is given.
    pub input: Option<InputPrimitive>,
    /// The most that one thread of a geometry shader emits.
    pub max_vertices: Option<u32>,
    /// The threads of a geometry shader for each primitive.
    pub instances: Option<u32>,
    /// What the tessellator divides.
    pub domain: Option<Domain>,
    /// How it divides an edge.
    pub partitioning: Option<Partitioning>,
    /// The order of the corners of its triangles.
    pub winding: Option<Winding>,
}
