//! The `[[vk::…]]` attributes. Each is modelled, cannot change what a shader does, or is refused by name.

use wavecheck_ir::SystemValue;

use super::Checker;
use super::entry::text;
use super::namespaces::INLINE_SPIRV;
use crate::ast::{Attributes, attribute};
use crate::error::{Pos, Res};
use crate::hir::{BuiltIn, Vulkan};

#[rustfmt::skip]
const MODELLED: &[&str] = &[
    "binding", "builtin", "constant_id", "counter_binding", "index", "input_attachment_index", "location", "offset",
    "push_constant", "shader_record_ext", "shader_record_nv",
];
/// No run of the shader shows them: they speak of bindings, formats, or the fixed stages around it.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "aliased_pointer", "combinedImageSampler", "depth_unchanged", "early_and_late_tests", "ext_capability", "ext_extension",
    "image_format", "post_depth_coverage", "stencil_ref_greater_equal_back",
    "stencil_ref_greater_equal_front", "stencil_ref_less_equal_back", "stencil_ref_less_equal_front",
    "stencil_ref_unchanged_back", "stencil_ref_unchanged_front",
];

const BUILT_INS: &[(&str, BuiltIn)] = &[
    ("PointSize", BuiltIn::Value(SystemValue::PointSize)),
    ("BaseVertex", BuiltIn::Value(SystemValue::StartVertexLocation)),
    ("BaseInstance", BuiltIn::Value(SystemValue::StartInstanceLocation)),
    ("DrawIndex", BuiltIn::Value(SystemValue::DrawIndex)),
    ("DeviceIndex", BuiltIn::Value(SystemValue::DeviceIndex)),
    ("HelperInvocation", BuiltIn::HelperInvocation),
];

impl<'a> Checker<'a> {
    pub(super) fn is_shader_record(&self, attributes: Attributes<'a>) -> bool {
        self.options.spirv
            && attributes.iter().any(|found| found.namespace == "vk" && found.name.starts_with("shader_record_"))
    }

    /// Works out the attributes of what is declared at `pos`.
    pub(super) fn vulkan_attributes(&mut self, pos: Pos, attributes: Attributes<'a>) -> Res<()> {
        if attributes.is_empty() {
            return Ok(());
        }
        // Without `-spirv`, DXC ignores them all.
        let heeded = attributes.iter().filter(|found| found.namespace == "vk" && self.options.spirv);
        if let Some(unknown) =
            heeded.clone().find(|found| !MODELLED.contains(&found.name) && !HARMLESS.contains(&found.name))
        {
            let is_inline = unknown.name.starts_with("ext_") || unknown.name == "spvexecutionmode";
            let feature = if is_inline { format!(" ({INLINE_SPIRV})") } else { String::new() };
            return Err(unknown.pos.unsupported(format_args!("`[[vk::{}]]`{feature}", unknown.name)));
        }
        let built_in = heeded.clone().find(|found| found.name == "builtin").map(|found| {
            let name = text(found);
            let known = BUILT_INS.iter().find(|row| row.0 == name).map(|row| row.1);
            known.ok_or_else(|| found.pos.unsupported(format_args!("`[[vk::builtin(\"{name}\")]]`")))
        });
        let is_shader_record = self.is_shader_record(attributes);
        let mut number = |name, at: usize| {
            let arg = attribute(attributes, "vk", name).and_then(|found| found.args.get(at));
            arg.map(|arg| self.constant_u32(arg)).transpose()
        };
        let set = number("binding", 1)?;
        let found = Vulkan {
            binding: number("binding", 0)?.map(|binding| (binding, set)),
            counter_binding: number("counter_binding", 0)?,
            location: number("location", 0)?,
            offset: number("offset", 0)?,
            blend_source: number("index", 0)?,
            built_in: built_in.transpose()?,
            input_attachment: number("input_attachment_index", 0)?,
            is_shader_record,
        };
        self.program.vulkan.insert(pos, found);
        Ok(())
    }
}
