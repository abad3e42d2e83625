//! `compile`, `opt` and `flags`.

use std::io::IsTerminal;

use serde_json::json;
use wavecheck_ir::{Language, Module, ShaderFlags};
use wavecheck_passes::flags::{Needs, analyse};

use super::args::Compile;
use super::{Context, Exit};
use crate::against::Passes;
use crate::finding::{DIM, printable};
use crate::input::{Case, Document, Source};
use crate::sys::{Result, bail, files};

/// The shader, with the options and passes of its project, of its own directives and of the command line.
fn read(args: &Compile, context: &Context) -> Result<Case> {
    let mut document = Document::read(&args.shader, context.extra)?;
    document.add_args(&context.args);
    if !document.is_finding {
        document.case.shader.args.splice(..0, Source::named(&args.shader).variant(&context.args)?.args);
    }
    Ok(Case { passes: args.own.list().or(document.case.passes), ..document.case })
}

/// A module for each entry point.
fn optimise(case: &Case, args: &Compile, context: &Context) -> Result<Vec<Module>> {
    let passes = Passes::new(&args.own.setup(), context.extra)?;
    case.shader.split()?.iter().map(|shader| passes.optimise(shader, case.passes.as_deref())).collect()
}

fn instructions(modules: &[Module]) -> usize {
    modules.iter().map(Module::inst_count).sum()
}

fn deliver_ir(modules: &[Module], args: &Compile, context: &Context) -> Result<Exit> {
    let text = modules.iter().map(Module::to_string).collect::<Vec<_>>().join("\n");
    match args.output.as_ref().or(context.output.as_ref()) {
        Some(path) => files::write(path, &text)?,
        None if context.console.json => {}
        None => context.console.emit(&text),
    }
    context.console.document(|| json!({ "instructions": instructions(modules), "ir": text }));
    Ok(Exit::Clean)
}

pub(super) fn compile(args: &Compile, context: &Context) -> Result<Exit> {
    let case = Case { passes: args.own.list(), ..read(args, context)? };
    let modules = optimise(&case, args, context)?;
    if !case.shader.options()?.spirv {
        return deliver_ir(&modules, args, context);
    }
    let binary = case.shader.emit_library(&modules)?;
    match args.output.as_ref().or(context.output.as_ref()) {
        Some(path) if case.shader.language() == Language::Hlsl => files::write_product(path, &binary)?,
        // It may take the place of the input.
        Some(path) => files::write(path, &binary)?,
        None if context.console.json || std::io::stdout().is_terminal() => {
            bail!("SPIR-V is binary; name a file with -Fo")
        }
        None => context.console.emit(&binary),
    }
    context.console.document(|| json!({ "instructions": instructions(&modules), "bytes": binary.len() }));
    Ok(Exit::Clean)
}

pub(super) fn opt(args: &Compile, context: &Context) -> Result<Exit> {
    let case = read(args, context)?;
    if case.passes.is_none() {
        bail!("opt needs --passes A,B; an empty list gives the IR as it is read, and `compile` runs the usual passes");
    }
    deliver_ir(&optimise(&case, args, context)?, args, context)
}

fn flag_name(flag: ShaderFlags) -> String {
    flag.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect()
}

pub(super) fn flags(args: &Compile, context: &Context) -> Result<Exit> {
    let case = Case { passes: args.own.list(), ..read(args, context)? };
    // DXC's flags are those of the code that its optimiser leaves, and compiled code is past that point.
    let is_source = case.shader.language() == Language::Hlsl || case.passes.is_some();
    let modules = match case.shader.language() {
        _ if is_source => optimise(&case, args, context)?,
        Language::Dxil => vec![case.shader.load_whole_dxil()?],
        _ => optimise(&Case { passes: Some(Vec::new()), ..case.clone() }, args, context)?,
    };
    let module = &modules[0];
    let needs = modules[1..].iter().map(analyse).fold(analyse(module), Needs::joined);
    let (raw, features, global, model) = (needs.raw(), needs.features(), needs.global(), needs.minimum_shader_model);
    let console = &context.console;
    console.say(format_args!(
        "raw {raw} ({raw:#x}), features {features:#x}, global {global:#x}, shader model {model} or later"
    ));
    let mut causes = Vec::new();
    for cause in &needs.causes {
        let (bit, name, place) =
            (cause.flag.bits().trailing_zeros(), flag_name(cause.flag), case.shader.place(module, cause.loc));
        let at = place.as_ref().map_or(String::new(), |place| format!(" {DIM}at {}{DIM:#}", printable(place)));
        console.say(format_args!("  {bit:>2} {name:<28} {}{at}", printable(&cause.what)));
        causes.push(json!({ "bit": bit, "name": name, "cause": cause.what, "place": place }));
    }
    console.document(|| json!({ "raw": raw, "features": features, "global": global, "minimum_shader_model": model.to_string(), "flags": causes }));
    Ok(Exit::Clean)
}
