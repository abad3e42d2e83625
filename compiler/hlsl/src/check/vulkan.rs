//! The `[[vk::…]]` attributes. Each is modelled, cannot change what a shader does, or is refused by name.

use super::Checker;
use super::entry::text;
use crate::ast::{Attributes, attribute};
use crate::error::{Pos, Res};
use crate::hir::Vulkan;

const MODELLED: &[&str] =
    &["binding", "builtin", "constant_id", "counter_binding", "index", "location", "offset", "push_constant"];
/// No run of the shader shows them: they speak of bindings, formats, or the fixed stages around it.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "aliased_pointer", "combinedImageSampler", "depth_unchanged", "early_and_late_tests", "ext_capability", "ext_extension",
    "image_format", "input_attachment_index", "post_depth_coverage", "stencil_ref_greater_equal_back",
    "stencil_ref_greater_equal_front", "stencil_ref_less_equal_back", "stencil_ref_less_equal_front",
    "stencil_ref_unchanged_back", "stencil_ref_unchanged_front",
];

/// The semantic that stands for each of `[[vk::builtin]]`'s.
const BUILT_INS: &[(&str, &str)] = &[
    ("PointSize", "POINTSIZE"),
    ("BaseVertex", "SV_STARTVERTEXLOCATION"),
    ("BaseInstance", "SV_STARTINSTANCELOCATION"),
    ("DrawIndex", "SV_DRAWINDEX"),
    ("DeviceIndex", "SV_DEVICEINDEX"),
];

impl<'a> Checker<'a> {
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
            return Err(unknown.pos.unsupported(format_args!("`[[vk::{}]]`", unknown.name)));
        }
        let built_in = heeded.clone().find(|found| found.name == "builtin").map(|found| {
            let name = text(found);
            let known = BUILT_INS.iter().find(|row| row.0 == name).map(|row| row.1);
            known.ok_or_else(|| found.pos.unsupported(format_args!("`[[vk::builtin(\"{name}\")]]`")))
        });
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
        };
        self.program.vulkan.insert(pos, found);
        Ok(())
    }
}
