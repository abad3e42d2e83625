//! The validators that are installed, for the output of a compiler that brings none.

use wavecheck_ir::Language;

use super::dxc;
use super::spirv_tools::SpirvTools;
use crate::input::Shader;
use crate::sys::{Limits, Program, Result};

pub(super) struct Validators {
    spirv: Option<SpirvTools>,
    dxil: Option<Program>,
}

impl Validators {
    pub fn on_path(limits: Limits) -> Self {
        Self { spirv: SpirvTools::find(None, limits).ok(), dxil: Program::find("dxv", None, "", limits).ok() }
    }

    /// What the validator of its language has against a module.
    pub fn objection(&self, shader: &Shader) -> Result<Option<String>> {
        match (shader.language(), &self.spirv, &self.dxil) {
            // An old one objects to what it has not heard of.
            (Language::Spirv, Some(tools), _) if tools.knows_maximal_reconvergence()? => match shader.to_spirv() {
                Ok(module) => tools.objection(module.binary().unwrap_or_default(), &[]),
                Err(_) => Ok(None),
            },
            (Language::Dxil, _, Some(dxv)) => dxc::objection(dxv, shader),
            _ => Ok(None),
        }
    }
}
