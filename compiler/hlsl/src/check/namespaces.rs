//! The namespaces that DXC has built in, `vk` and `dx`. What they hold is made on use, or refused by name.

use super::Checker;
use super::scope::{Entity, Wanted};
use crate::ast::{Path, Segment};
use crate::error::{Pos, Res};
use crate::types::{Scalar, Type};
use crate::value::Value;

/// In the order of SPIR-V's numbers for them.
const SCOPES: [&str; 6] =
    ["CrossDeviceScope", "DeviceScope", "WorkgroupScope", "SubgroupScope", "InvocationScope", "QueueFamilyScope"];

pub(super) const INLINE_SPIRV: &str = "inline SPIR-V";

/// The feature that a name in `vk` belongs to, if that is left out.
fn refused_in_vk(name: &str) -> Option<&'static str> {
    match name {
        "SpirvType" | "SpirvOpaqueType" | "Literal" | "integral_constant" => Some(INLINE_SPIRV),
        "ext_execution_mode" | "ext_execution_mode_id" | "ext_result_id" | "ext_type" => Some(INLINE_SPIRV),
        "khr" => Some("cooperative matrices"),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// Whether the names of `vk` can be used here without it.
    pub(super) fn sees_vk(&self) -> bool {
        let mut scopes = std::iter::successors(Some(self.here.scope), |&scope| self.scopes[scope].parent);
        scopes.any(|scope| scope == self.vk || self.scopes[scope].imports.contains(&self.vk))
    }

    /// Whether a path may name something in `vk`.
    pub(super) fn looks_in_vk(&self, path: &Path<'a>) -> bool {
        match path.qualifiers {
            [] => self.sees_vk(),
            [only] => only.name == "vk",
            _ => false,
        }
    }

    /// A type or constant of `vk`.
    pub(super) fn vulkan_name(&mut self, pos: Pos, segment: &Segment<'a>) -> Res<Option<Entity>> {
        let name = segment.name;
        if let Some(feature) = refused_in_vk(name) {
            return Err(pos.unsupported(format_args!("`vk::{name}` ({feature})")));
        }
        if let Some(number) = SCOPES.iter().position(|&scope| scope == name) {
            return Ok(Some(Entity::Constant(Type::UINT, Value::int(Scalar::U32, number as i64))));
        }
        let ty = match name {
            "BufferPointer" => {
                let args = self.nested(pos, |this| this.template_args(segment.args.unwrap_or_default()))?;
                Some(self.pointer_type(pos, &args)?)
            }
            _ => self.sampled_texture(pos, segment)?,
        };
        Ok(ty.map(|ty| Entity::Type(ty.into())))
    }

    /// Fails if the path leads into DXC's own `dx`.
    pub(super) fn refuse_dx(&mut self, path: &Path<'a>) -> Res<()> {
        let [Segment { name: "dx", .. }, rest @ ..] = path.qualifiers else { return Ok(()) };
        if self.find("dx", Wanted::NoValue).is_some() {
            return Ok(());
        }
        let name = rest.first().unwrap_or(&path.last).name;
        let feature = match name {
            "linalg" => "cooperative matrices",
            "HitObject" | "MaybeReorderThread" => "shader execution reordering",
            _ => "namespace `dx`",
        };
        Err(path.pos.unsupported(format_args!("`dx::{name}` ({feature})")))
    }
}
