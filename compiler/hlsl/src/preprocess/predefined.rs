//! The macros that DXC defines itself. They are looked up on use, so a shader pays only for those it names.

use wavecheck_ir::Stage;

use super::Preprocessor;
use crate::error::Pos;
use crate::options::NEWEST_MINOR;

const CONSTANTS: [(&str, u32); 15] = [
    ("hlsl_dx_compiler", 1),
    ("DXC_VERSION_MAJOR", 1),
    ("DXC_VERSION_MINOR", 9),
    ("DXC_VERSION_RELEASE", 2607),
    ("DXC_VERSION_COMMITS", 0),
    ("SHADER_STAGE_PIXEL", 0),
    ("SHADER_STAGE_VERTEX", 1),
    ("SHADER_STAGE_GEOMETRY", 2),
    ("SHADER_STAGE_HULL", 3),
    ("SHADER_STAGE_DOMAIN", 4),
    ("SHADER_STAGE_COMPUTE", 5),
    ("SHADER_STAGE_LIBRARY", 6),
    ("SHADER_STAGE_MESH", 13),
    ("SHADER_STAGE_AMPLIFICATION", 14),
    ("SHADER_TARGET_MAJOR", 6),
];

impl Preprocessor<'_, '_> {
    /// The text of a predefined macro used at `pos`.
    pub(super) fn predefined(&mut self, name: &str, pos: Pos) -> Option<String> {
        let options = self.options;
        let value: i64 = match name.strip_prefix("__")? {
            "FILE__" => return Some(format!("{:?}", self.file().path)),
            "LINE__" => self.files[pos.file as usize].named_line(pos.line).1.into(),
            "COUNTER__" => self.counter.into(),
            "HLSL_VERSION" => options.version as i64,
            "HLSL_ENABLE_16_BIT" if options.native_16bit => 1,
            "SHADER_TARGET_STAGE" => {
                let profile = options.profile?;
                let stage = if profile.is_library() { Stage::Library } else { profile.stage };
                stage.info().dxil_kind.into()
            }
            "SHADER_TARGET_MINOR" => options.profile.map_or(NEWEST_MINOR, |profile| profile.minor).into(),
            "spirv__" | "SPIRV_MAJOR_VERSION__" if options.spirv => 1,
            "SPIRV_MINOR_VERSION__" if options.spirv => [0, 3, 5, 6][usize::from(options.vulkan_minor().min(3))],
            name => CONSTANTS.iter().find(|row| row.0 == name)?.1.into(),
        };
        Some(value.max(0).to_string())
    }
}
