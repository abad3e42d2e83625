//! The targets that give each parser raw bytes. A parser may refuse them, but it may not panic,
//! and what it accepts must be valid.

use wavecheck_hlsl::Options;
use wavecheck_ir::{Module, verify};
use wavecheck_pipeline::Pipeline;

use crate::Verdict;
use crate::passes::round_trip;

fn valid_if_accepted<E>(result: Result<Module, E>) -> Verdict {
    let Ok(module) = result else { return Ok(()) };
    verify(&module).map_err(|error| format!("the input was accepted, but gave invalid IR: {error}"))?;
    round_trip(&module)
}

/// The HLSL front end. A first line that starts with `//` holds DXC's options.
pub fn parse_hlsl(bytes: &[u8]) -> Verdict {
    let text = String::from_utf8_lossy(bytes);
    let words = text.lines().next().and_then(|line| line.strip_prefix("//")).unwrap_or_default();
    let args: Vec<String> = words.split_whitespace().map(String::from).collect();
    let options = Options::parse(&args).map(|(options, _)| options).unwrap_or_default();
    valid_if_accepted(wavecheck_hlsl::compile(&text, "fuzz.hlsl", &options, &mut wavecheck_hlsl::NoIncludes))
}

/// The IR parser, which leaves validity to the verifier.
pub fn parse_ir(bytes: &[u8]) -> Verdict {
    let module = wavecheck_ir::parse(&String::from_utf8_lossy(bytes)).ok();
    module.filter(|module| verify(module).is_ok()).map_or(Ok(()), |module| round_trip(&module))
}

/// The SPIR-V importer.
pub fn parse_spirv(bytes: &[u8]) -> Verdict {
    valid_if_accepted(wavecheck_spirv::import(bytes))
}

/// The SPIR-V assembler, and the importer on what it makes.
pub fn parse_spirv_assembly(bytes: &[u8]) -> Verdict {
    let Ok(words) = wavecheck_spirv::assemble(&String::from_utf8_lossy(bytes)) else { return Ok(()) };
    parse_spirv(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())
}

/// The DXIL importer.
pub fn parse_dxil(bytes: &[u8]) -> Verdict {
    valid_if_accepted(wavecheck_dxil::import(&String::from_utf8_lossy(bytes)))
}

/// The parser of pipeline files. What it accepts must print as a file that it accepts.
pub fn parse_pipeline(bytes: &[u8]) -> Verdict {
    let parse = |text: &str| Pipeline::parse(text, &mut |_| Ok(vec![0; 48]));
    let Ok(pipeline) = parse(&String::from_utf8_lossy(bytes)) else { return Ok(()) };
    let text = pipeline.to_string();
    parse(&text).map(drop).map_err(|error| format!("this printed pipeline does not parse: {error}\n{text}"))
}
