//! What can be asked about a ray and its hit, by a ray query or by a stage of a ray tracing pipeline.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Scalar, Type, Types};

const FLOAT3: Type = Type::Num(Scalar::F32, 3);
const ROW: Type = Type::Num(Scalar::F32, 4);

macro_rules! ray_values {
    ($($(#[$doc:meta])* $value:ident $semantic:literal $ty:expr;)*) => {
        /// One thing to ask. A stage has it as an input with its semantic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs, reason = "some names say it all")]
        pub enum RayValue {
            $($(#[$doc])* $value,)*
        }

        impl RayValue {
            /// As [`crate::Interface::semantic`] spells it.
            pub const fn semantic(self) -> &'static str {
                match self {
                    $(Self::$value => $semantic,)*
                }
            }

            /// Its type, or that of each of a transform's three rows.
            pub const fn row(self) -> Type {
                match self {
                    $(Self::$value => $ty,)*
                }
            }
        }
    };
}

ray_values! {
    Flags "SV_RAYFLAGS" Type::I32;
    TMin "SV_RAYTMIN" Type::F32;
    WorldOrigin "SV_WORLDRAYORIGIN" FLOAT3;
    WorldDirection "SV_WORLDRAYDIRECTION" FLOAT3;
    /// The distance to the hit; with none, the end of the ray.
    T "SV_RAYTCURRENT" Type::F32;
    /// Of a candidate: 0 for a triangle and 1 for a box. Of what is committed: 0 for nothing, then 1 and 2.
    Status "SV_HITSTATUS" Type::I32;
    InstanceIndex "SV_HITINSTANCEINDEX" Type::I32;
    InstanceId "SV_HITINSTANCEID" Type::I32;
    /// What the instance adds to the index of the hit group.
    Contribution "SV_HITCONTRIBUTION" Type::I32;
    GeometryIndex "SV_HITGEOMETRYINDEX" Type::I32;
    PrimitiveIndex "SV_HITPRIMITIVEINDEX" Type::I32;
    ObjectOrigin "SV_OBJECTRAYORIGIN" FLOAT3;
    ObjectDirection "SV_OBJECTRAYDIRECTION" FLOAT3;
    ObjectToWorld "SV_OBJECTTOWORLD" ROW;
    WorldToObject "SV_WORLDTOOBJECT" ROW;
    Barycentrics "SV_HITBARYCENTRICS" Type::Num(Scalar::F32, 2);
    IsFrontFace "SV_HITFRONTFACE" Type::BOOL;
    IsNonOpaque "SV_HITNONOPAQUE" Type::BOOL;
    HitKind "SV_HITKIND" Type::I32;
}

impl RayValue {
    /// The value that an input has, by its semantic.
    pub fn of(semantic: &str) -> Option<Self> {
        let semantic = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
        Self::VARIANTS.iter().copied().find(|value| value.semantic() == semantic)
    }

    /// Whether it has three rows.
    pub const fn is_transform(self) -> bool {
        matches!(self, Self::ObjectToWorld | Self::WorldToObject)
    }

    /// The type of the whole value.
    pub fn ty(self, types: &mut Types) -> Type {
        if self.is_transform() { types.array(self.row(), 3) } else { self.row() }
    }
}
