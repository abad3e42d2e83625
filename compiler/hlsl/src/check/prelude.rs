//! Names that DXC declares before the first line of a shader. Each is made when it is first used.

use super::Checker;
use super::scope::Entity;
use crate::error::Pos;
use crate::types::{Scalar, Type};
use crate::value::Value;

const CONSTANTS: &[(&str, i64)] = &[
    ("UAV_MEMORY", 1),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
    ("REORDER_SCOPE", 8),
    ("SAMPLER_FEEDBACK_MIN_MIP", 0),
    ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1),
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAY_FLAG_FORCE_OMM_2_STATE", 0x400),
    ("RAYQUERY_FLAG_NONE", 0),
    ("RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS", 1),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("RAYTRACING_PIPELINE_FLAG_ALLOW_OPACITY_MICROMAPS", 0x400),
    ("HIT_KIND_NONE", 0),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xff),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
];

const UINT_ALIASES: [&str; 7] = [
    "RAYTRACING_PIPELINE_FLAG",
    "RAY_FLAG",
    "RAYQUERY_FLAG",
    "COMMITTED_STATUS",
    "CANDIDATE_TYPE",
    "MEMORY_TYPE_FLAG",
    "BARRIER_SEMANTIC_FLAG",
];

pub(super) const RAY_DESC: &str = "RayDesc";

/// Each with the names and widths of its `float` fields.
const STRUCTS: [(&str, &[(&str, u16)]); 2] = [
    (RAY_DESC, &[("Origin", 3), ("TMin", 1), ("Direction", 3), ("TMax", 1)]),
    ("BuiltInTriangleIntersectionAttributes", &[("barycentrics", 2)]),
];

impl Checker<'_> {
    pub(super) fn prelude(&mut self, name: &str) -> Option<Entity> {
        if name == "vk" {
            return Some(Entity::Namespace(self.vk));
        }
        if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return None;
        }
        if let Some(&(_, value)) = CONSTANTS.iter().find(|row| row.0 == name) {
            return Some(Entity::Constant(Type::UINT, Value::int(Scalar::U32, value)));
        }
        if UINT_ALIASES.contains(&name) {
            return Some(Entity::Type(Type::UINT.into()));
        }
        self.prelude_struct(name).map(|ty| Entity::Type(ty.into()))
    }

    pub(super) fn prelude_struct(&mut self, name: &str) -> Option<Type> {
        let &(name, fields) = STRUCTS.iter().find(|row| row.0 == name)?;
        if let Some(&known) = self.prelude_structs.get(name) {
            return Some(known);
        }
        let id = self.new_struct(name.into(), Self::global_scope());
        for &(field, width) in fields {
            self.add_field(id, Self::plain_field(Pos::START, field, Type::vector(Scalar::F32, width))).ok()?;
        }
        self.program.types.structs[id].is_complete = true;
        Some(*self.prelude_structs.entry(name).or_insert(Type::Struct(id)))
    }
}
