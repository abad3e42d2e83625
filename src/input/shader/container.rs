//! Compiled DXIL containers, which are read through DXC.

use std::path::Path;

use crate::sys::{About, Limits, Output, ProcessEnd, Program, Result, Scratch, bail};

const INSTALL: &str = "get it from the releases of Microsoft's DirectXShaderCompiler, or with the Vulkan SDK";

/// DXC, at `path` if there is one, else on PATH.
pub(crate) fn find_dxc(path: Option<&Path>, limits: Limits) -> Result<Program> {
    Program::find("dxc", path, INSTALL, limits)
}

/// The text of a compiled container.
pub(super) fn disassemble(container: &[u8]) -> Result<String> {
    let dxc = find_dxc(None, Limits::default()).about("a compiled container is read through dxc")?;
    let scratch = Scratch::new()?;
    let file = scratch.path().join("shader.dxil");
    std::fs::write(&file, container).about(file.display())?;
    match dxc.run(["-dumpbin", "shader.dxil"], scratch.path())? {
        Output { ending: ProcessEnd::Success, stdout, .. } => Ok(stdout),
        failed => bail!("`dxc -dumpbin` cannot read it: {}", failed.complaint()),
    }
}
