//! The spirv-opt program, as an optimiser and a validator, and the log that its `--print-all` writes.
//!
//! It validates its input, so with no passes it is a validator of exactly its own version. spirv-val does that in
//! half the time, so it is asked first if one of the same version is at hand.

use std::path::Path;
use std::sync::OnceLock;

use crate::input::bytes_of;
use crate::sys::{About, Error, Limits, Output, ProcessEnd, Program, Result, Scratch, files, process};

pub(super) const NAME: &str = "spirv-opt";
pub(super) const INPUT: &str = "input.spv";
pub(super) const OUTPUT: &str = "output.spv";
/// The name of the input's assembly in a finding.
pub(super) const ASSEMBLY: &str = "input.spvasm";
/// D3D's buffer layouts are valid only under this.
pub(super) const LAYOUT: &str = "--scalar-block-layout";
/// What HLSL compilers write before they optimise is valid only under this.
pub(super) const BEFORE_LEGALISATION: &str = "--before-hlsl-legalization";

const BEFORE_PASS: &str = "; IR before pass ";
const AFTER_LAST: &str = "; IR after last pass";

pub(super) struct SpirvTools {
    program: Program,
    limits: Limits,
    validator: OnceLock<Option<Program>>,
    knows_maximal_reconvergence: OnceLock<bool>,
}

/// A module that does nothing, with this extension and this execution mode.
pub(super) fn empty_shader(extension: &str, mode: &str) -> Result<Vec<u8>> {
    let text = format!(
        "OpCapability Shader {extension} OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1 {mode} %void = OpTypeVoid %type = OpTypeFunction %void
        %main = OpFunction %void None %type %block = OpLabel OpReturn OpFunctionEnd"
    );
    wavecheck_spirv::assemble(&text).map(bytes_of).map_err(Error::new)
}

/// The `N` of a binary's SPIR-V 1.N, in either byte order.
pub(super) fn minor_version(binary: &[u8]) -> u8 {
    match *binary {
        [0x03, _, _, _, _, minor, ..] | [_, _, _, _, _, _, minor, ..] => minor,
        _ => 0,
    }
}

/// The Vulkan version that brought a binary's version of SPIR-V.
pub(super) fn target_env(binary: &[u8]) -> &'static str {
    match minor_version(binary) {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    }
}

/// The command that makes `binary` again from its [`ASSEMBLY`].
pub(super) fn assembling(binary: &[u8], file: &str) -> String {
    format!("spirv-as --target-env {} --preserve-numeric-ids {ASSEMBLY} -o {file}", target_env(binary))
}

fn version(program: &Program) -> Option<String> {
    Some(program.run(["--version"], Path::new(".")).ok()?.complaint().lines().next()?.trim().into())
}

/// Runs a program in a folder that has a binary as [`INPUT`].
fn run_on(program: &Program, binary: &[u8], args: Vec<String>) -> Result<(Output, Scratch)> {
    let scratch = Scratch::new()?;
    std::fs::write(scratch.path().join(INPUT), binary).about(scratch.path().display())?;
    let ran = program.run(args, scratch.path())?;
    process::ensure_still_there(&scratch.path().join(INPUT)).map(|()| (ran, scratch))
}

impl SpirvTools {
    pub fn find(path: Option<&Path>, limits: Limits) -> Result<Self> {
        let install = "it comes with the Vulkan SDK, and in conda-forge's and Debian's `spirv-tools`";
        let (validator, knows_maximal_reconvergence) = Default::default();
        Ok(Self {
            program: Program::find(NAME, path, install, limits)?,
            limits,
            validator,
            knows_maximal_reconvergence,
        })
    }

    /// Versions before 2024 refuse a module that asks for it.
    pub fn knows_maximal_reconvergence(&self) -> Result<bool> {
        if let Some(&knows) = self.knows_maximal_reconvergence.get() {
            return Ok(knows);
        }
        let extension = "OpExtension \"SPV_KHR_maximal_reconvergence\"";
        let module = empty_shader(extension, "OpExecutionMode %main MaximallyReconvergesKHR")?;
        let knows = self.objection(&module, &[])?.is_none();
        Ok(*self.knows_maximal_reconvergence.get_or_init(|| knows))
    }

    pub fn path(&self) -> &Path {
        &self.program.path
    }

    pub fn version(&self) -> Option<String> {
        version(&self.program)
    }

    fn validator(&self) -> Option<&Program> {
        let beside = || Program::find("spirv-val", self.program.path.parent(), "", self.limits).ok();
        let is_twin = |validator: &Program| version(validator).is_some_and(|its| Some(its) == self.version());
        self.validator.get_or_init(|| beside().filter(is_twin)).as_ref()
    }

    /// The arguments that run `flags` on [`INPUT`].
    pub fn arguments(binary: &[u8], flags: &[String]) -> Vec<String> {
        let first = [format!("--target-env={}", target_env(binary)), LAYOUT.into()];
        first.into_iter().chain(flags.iter().cloned()).chain([INPUT, "-o", OUTPUT].map(String::from)).collect()
    }

    /// How the run went, and the binary that it wrote if it succeeded.
    pub fn run(&self, binary: &[u8], flags: &[String]) -> Result<(Output, Option<Vec<u8>>)> {
        let (ran, scratch) = run_on(&self.program, binary, Self::arguments(binary, flags))?;
        let written =
            (ran.ending == ProcessEnd::Success).then(|| files::read(&scratch.path().join(OUTPUT))).transpose()?;
        Ok((ran, written))
    }

    /// What the validator has against a module, if anything.
    pub fn objection(&self, binary: &[u8], relaxations: &[&str]) -> Result<Option<String>> {
        if let Some(validator) = self.validator() {
            let args =
                ["--target-env", target_env(binary), LAYOUT, INPUT].into_iter().chain(relaxations.iter().copied());
            if run_on(validator, binary, args.map(String::from).collect())?.0.ending == ProcessEnd::Success {
                return Ok(None);
            }
        }
        let (ran, written) = self.run(binary, &Vec::from_iter(relaxations.iter().map(|&flag| flag.into())))?;
        let crash = if let ProcessEnd::Crash(how) = &ran.ending { Some(format!("the validator {how}")) } else { None };
        Ok(crash.or_else(|| written.is_none().then(|| ran.complaint())))
    }
}

/// What `--print-all`, or DXC's `-fspv-print-all`, wrote.
pub(super) struct Log<'a> {
    /// The passes that were started.
    pub passes: Vec<&'a str>,
    /// The module before each pass, and after the last if that finished.
    pub modules: Vec<&'a str>,
}

impl<'a> Log<'a> {
    /// One of the modules as a binary. A log does not record the version of SPIR-V.
    pub fn binary(&self, index: usize, minor_version: u8) -> Result<Vec<u8>> {
        let mut words =
            wavecheck_spirv::assemble(self.modules[index]).about(format_args!("module {} of the log", index + 1))?;
        words[1] = 1 << 16 | u32::from(minor_version) << 8;
        Ok(bytes_of(words))
    }

    pub fn parse(text: &'a str) -> Option<Self> {
        let (mut log, mut open, mut at) = (Self { passes: Vec::new(), modules: Vec::new() }, None, 0);
        // DXC runs two lists, and prints the module between them twice.
        let mut is_repeat = false;
        for line in text.split_inclusive('\n') {
            let (pass, is_last) = (line.trim_end().strip_prefix(BEFORE_PASS), line.trim_end() == AFTER_LAST);
            let is_message = ["error:", "warning:", "info:"].iter().any(|level| line.starts_with(level));
            if pass.is_some() || is_last || is_message {
                log.modules.extend(open.take().map(|start| &text[start..at]));
            }
            at += line.len();
            if pass.is_some() || is_last {
                log.passes.extend(pass);
                open = (!std::mem::replace(&mut is_repeat, is_last)).then_some(at);
            }
        }
        log.modules.extend(open.map(|start| without_last_words(&text[start..])));
        (!log.modules.is_empty()).then_some(log)
    }
}

/// A log's last module, less whatever the tool printed as it crashed.
fn without_last_words(module: &str) -> &str {
    let Some(end) = module.rfind("OpFunctionEnd") else { return module };
    let is_assembly = |line: &&str| {
        line.trim().is_empty() || ["%", ";", "Op"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let kept: usize = module[end..].split_inclusive('\n').take_while(is_assembly).map(str::len).sum();
    &module[..end + kept]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_at_its_banners() {
        let cases: [(&str, &[&str], &[&str]); 4] = [
            ("; IR before pass a\nOpFunctionEnd\nfree(): invalid pointer\n", &["a"], &["OpFunctionEnd\n"]),
            (
                "; IR before pass a\nA\n; IR before pass b\nB\n; IR after last pass\nC\n",
                &["a", "b"],
                &["A\n", "B\n", "C\n"],
            ),
            ("; IR before pass a\r\nA\r\nerror: line 0: ID overflow\n", &["a"], &["A\r\n"]),
            (
                "; IR before pass a\nA\n; IR after last pass\nB\n; IR before pass b\nB\n; IR after last pass\nC",
                &["a", "b"],
                &["A\n", "B\n", "C"],
            ),
        ];
        for (text, passes, modules) in cases {
            let log = Log::parse(text).unwrap();
            assert_eq!((&*log.passes, &*log.modules), (passes, modules));
        }
        assert!(Log::parse("OpCapability Shader\n").is_none());
    }
}
