//! The validators that are installed, for the output of a compiler that brings none.

use wavecheck_ir::Language;

use super::dxc;
use super::spirv_tools::{Log, SpirvTools};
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

    /// A SPIR-V binary as text, if there is a tool to print it.
    pub fn assembly(&self, binary: &[u8]) -> Result<Option<String>> {
        let Some(tools) = &self.spirv else { return Ok(None) };
        let (ran, _) = tools.run(binary, &["--print-all".into()])?;
        Ok(Log::parse(&ran.stderr).map(|log| log.modules[0].into()))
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
