//! Prints a module.

use std::fmt::{self, Display, Formatter, from_fn};

use bitflags::Flags;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::FORMAT_VERSION;
use super::lex::is_word_char;
use super::print_type::{commas, word};
use crate::{
    Binding, Claims, Coherence, Constant, Def, FuncId, Function, Global, Imm, Inst, Interpolation, Loc, Marks, Module,
    Props, Rate, Region, Resource, Value,
};

/// How much a module's text says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Everything, with values and labels numbered in order. What `Display` prints.
    Full,
    /// As `Full` without source places or origins, so that equal code gives equal text.
    Bare,
    /// As `Bare`, but values and labels keep their ids, so that the text changes only where a pass did.
    Stable,
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.display(Style::Full).fmt(f)
    }
}

impl Module {
    /// Its text.
    pub fn display(&self, style: Style) -> impl Display {
        from_fn(move |f| Printer::new(self, style).module(f))
    }

    /// One instruction without its regions, in [`Style::Stable`].
    pub fn inst_text(&self, function: FuncId, inst: Inst) -> String {
        let printer = Printer::new(self, Style::Stable);
        from_fn(|f| Body::new(&printer, &self.functions[function]).head(f, inst)).to_string()
    }
}

fn name(name: &str) -> impl Display {
    from_fn(move |f| match name {
        _ if !name.is_empty() && name.chars().all(is_word_char) => f.write_str(name),
        _ => write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")),
    })
}

fn flag_names<T: Flags>(flags: &T) -> Vec<String> {
    flags.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect()
}

fn flags<T: Flags>(flags: T) -> String {
    format!("({})", flag_names(&flags).join(", "))
}

fn marks(marks: Marks) -> impl Display {
    from_fn(move |f| flag_names(&marks).iter().try_for_each(|mark| write!(f, " !{mark}")))
}

fn claims(claims: &Claims) -> impl Display {
    from_fn(move |f| {
        if !claims.known.is_empty() {
            write!(f, " claims={}", flags(claims.known))?;
        }
        claims.verbatim.iter().try_for_each(|claim| write!(f, " keeps={}", name(claim)))
    })
}

/// The symbol of each of a list of names that need not be distinct.
fn symbols<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut uses = FxHashMap::<&str, u32>::default();
    let symbol = |text: &'a String| match *uses.entry(text).and_modify(|count| *count += 1).or_default() {
        0 => format!("@{}", name(text)),
        earlier => format!("@{}#{earlier}", name(text)),
    };
    names.map(symbol).collect()
}

fn lookup(symbols: &[String], id: impl EntityRef) -> &str {
    symbols.get(id.index()).map_or("@?", String::as_str)
}

struct Printer<'a> {
    module: &'a Module,
    style: Style,
    resources: Vec<String>,
    globals: Vec<String>,
    functions: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, style: Style) -> Self {
        Self {
            module,
            style,
            resources: symbols(module.resources.values().map(|resource| &resource.name)),
            globals: symbols(module.globals.values().map(|global| &global.name)),
            functions: symbols(module.functions.values().map(|function| &function.name)),
        }
    }

    fn module(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        self.header(f)?;
        for (symbol, resource) in self.resources.iter().zip(module.resources.values()) {
            self.resource(f, symbol, resource)?;
        }
        for (symbol, global) in self.globals.iter().zip(module.globals.values()) {
            self.global(f, symbol, global)?;
        }
        for (symbol, function) in self.functions.iter().zip(module.functions.values()) {
            let body = Body::new(self, function);
            write!(f, "\nfunc {symbol}({})", body.definitions(function.params()))?;
            if !function.result_types.is_empty() {
                write!(f, ": ({})", commas(function.result_types.iter().map(|&ty| module.types.display(ty))))?;
            }
            write!(f, "{}", marks(function.marks))?;
            body.region(f, function.body, 0)?;
            writeln!(f)?;
        }
        Ok(())
    }

    fn header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Module { target, entry, .. } = self.module;
        writeln!(f, "wir {FORMAT_VERSION}")?;
        write!(f, "target language={} api={} ", word(target.language), word(target.api))?;
        write!(f, "model={} validator={} denorm={}", target.shader_model, target.validator, word(target.denorm))?;
        writeln!(f, " options={}", flags(target.options))?;
        write!(
            f,
            "entry {} stage={} threads=({})",
            lookup(&self.functions, entry.function),
            entry.stage,
            commas(entry.threads)
        )?;
        if let Some(sizes) = entry.wave_sizes {
            write!(f, " wave_sizes=({})", commas([sizes.min, sizes.max].into_iter().chain(sizes.preferred)))?;
        }
        entry.topology.iter().try_for_each(|&topology| write!(f, " topology={}", word(topology)))?;
        let stated = entry.primitives;
        let words = [
            ("input", stated.input.map(word)),
            ("domain", stated.domain.map(word)),
            ("partitioning", stated.partitioning.map(word)),
            ("winding", stated.winding.map(word)),
        ];
        for (key, value) in words {
            value.iter().try_for_each(|value| write!(f, " {key}={value}"))?;
        }
        for (key, count) in [("max_vertices", stated.max_vertices), ("instances", stated.instances)] {
            count.iter().try_for_each(|count| write!(f, " {key}={count}"))?;
        }
        if !entry.flags.is_empty() {
            write!(f, " flags={}", flags(entry.flags))?;
        }
        writeln!(f, "{}\nprecision {}", claims(&entry.claims), word(self.module.precision))?;
        self.module.declared_flags.iter().try_for_each(|&declared| writeln!(f, "shader_flags {}", flags(declared)))?;
        let mut files = self.module.files.iter().filter(|_| self.style == Style::Full);
        files.try_for_each(|file| writeln!(f, "file {}", name(file)))
    }

    fn resource(&self, f: &mut Formatter<'_>, symbol: &str, resource: &Resource) -> fmt::Result {
        write!(f, "resource {symbol}: {}", self.module.types.display(resource.ty))?;
        match resource.binding {
            Binding::Descriptor { register, vulkan } => {
                register
                    .iter()
                    .try_for_each(|at| write!(f, " register=({}, {}, {})", word(at.class), at.index, at.space))?;
                vulkan.iter().try_for_each(|at| {
                    write!(f, " vulkan=({})", commas([at.set, at.binding].into_iter().chain(at.counter)))
                })?;
            }
            Binding::PushConstants => write!(f, " binding=push_constants")?,
            Binding::ShaderRecord => write!(f, " binding=shader_record")?,
            Binding::Addresses => write!(f, " binding=addresses")?,
            Binding::DescriptorState { set } => write!(f, " state_of_set={set}")?,
            Binding::DebugLog => write!(f, " binding=debug_log")?,
        }
        match resource.count {
            Some(1) => {}
            Some(count) => write!(f, " count={count}")?,
            None => write!(f, " count=unbounded")?,
        }
        if resource.coherence != Coherence::default() {
            write!(f, " coherence={}", word(resource.coherence))?;
        }
        writeln!(f, "{}", claims(&resource.claims))
    }

    fn global(&self, f: &mut Formatter<'_>, symbol: &str, global: &Global) -> fmt::Result {
        let types = &self.module.types;
        write!(f, "global {symbol}: {} {}", word(global.space), types.display(global.ty))?;
        if global.initial != Constant::Undef {
            write!(f, " = {}", types.display_constant(global.ty, &global.initial))?;
        }
        write!(f, "{}{}", marks(global.marks), self.loc(global.loc))?;
        if let Some(interface) = &global.interface {
            write!(f, " semantic=({}, {})", name(&interface.semantic), interface.index)?;
            interface.location.iter().try_for_each(|location| write!(f, " location={location}"))?;
            if interface.rate != Rate::default() {
                write!(f, " rate={}", word(interface.rate))?;
            }
            if interface.stream != 0 {
                write!(f, " stream={}", interface.stream)?;
            }
            if interface.interpolation != Interpolation::default() {
                write!(f, " interpolation={}", word(interface.interpolation))?;
            }
            write!(f, "{}", claims(&interface.claims))?;
        }
        writeln!(f)
    }

    fn loc(&self, loc: Loc) -> impl Display {
        let shown = self.style == Style::Full && loc != Loc::default();
        from_fn(move |f| if shown { write!(f, " at {}:{}:{}", loc.file, loc.line, loc.column) } else { Ok(()) })
    }
}

/// Prints one function's code.
struct Body<'a> {
    printer: &'a Printer<'a>,
    function: &'a Function,
    /// The numbers that stand for ids; empty in the stable style.
    values: SecondaryMap<Value, Option<u32>>,
    labels: SecondaryMap<Inst, Option<u32>>,
}

impl<'a> Body<'a> {
    fn new(printer: &'a Printer<'a>, function: &'a Function) -> Self {
        let mut body = Self { printer, function, values: SecondaryMap::new(), labels: SecondaryMap::new() };
        if printer.style != Style::Stable {
            let (mut values, mut labels) = (0.., 0..);
            function.params().iter().for_each(|&param| body.values[param] = values.next());
            function.walk(function.body, &mut |inst| {
                let params = function[inst].regions.iter().flat_map(|&region| &function[region].params);
                function[inst].results.iter().chain(params).for_each(|&value| body.values[value] = values.next());
                if function[inst].op.has(Props::CONSTRUCT) {
                    body.labels[inst] = labels.next();
                }
            });
        }
        body
    }

    fn value(&self, value: Value) -> impl Display {
        let types = &self.printer.module.types;
        from_fn(move |f| match self.function.values.get(value) {
            Some((ty, Def::Const(constant))) => {
                write!(f, "{} {}", types.display(*ty), types.display_constant(*ty, constant))
            }
            Some((_, Def::Global(global))) => f.write_str(lookup(&self.printer.globals, *global)),
            _ => write!(f, "%{}", self.values[value].unwrap_or(value.as_u32())),
        })
    }

    fn label(&self, label: Inst) -> impl Display {
        from_fn(move |f| write!(f, "^{}", self.labels[label].unwrap_or(label.as_u32())))
    }

    fn definitions(&self, values: &[Value]) -> impl Display {
        let types = &self.printer.module.types;
        commas(values.iter().map(move |&value| {
            from_fn(move |f| write!(f, "{}: {}", self.value(value), types.display(self.function.ty(value))))
        }))
    }

    fn region(&self, f: &mut Formatter<'_>, region: Region, depth: usize) -> fmt::Result {
        writeln!(f, " {{")?;
        for &inst in &self.function[region].insts {
            write!(f, "{:1$}", "", 2 * depth + 2)?;
            self.head(f, inst)?;
            for &nested in &self.function[inst].regions {
                if !self.function[nested].params.is_empty() {
                    write!(f, " as ({})", self.definitions(&self.function[nested].params))?;
                }
                self.region(f, nested, depth + 1)?;
            }
            writeln!(f)?;
        }
        write!(f, "{:1$}}}", "", 2 * depth)
    }

    fn head(&self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let data = &self.function[inst];
        if !data.results.is_empty() {
            write!(f, "{} = ", self.definitions(&data.results))?;
        }
        f.write_str(data.op.info().name)?;
        if data.op.has(Props::CONSTRUCT) {
            write!(f, " {}", self.label(inst))?;
        }
        self.imm(f, &data.imm)?;
        if !data.args.is_empty() {
            write!(f, " {}", commas(data.args.iter().map(|&arg| self.value(arg))))?;
        }
        write!(f, "{}{}", marks(data.marks), self.printer.loc(data.loc))?;
        if self.printer.style == Style::Full && data.origin.0 != 0 {
            write!(f, " from {}", data.origin.0)?;
        }
        Ok(())
    }

    fn imm(&self, f: &mut Formatter<'_>, imm: &Imm) -> fmt::Result {
        match imm {
            Imm::None => Ok(()),
            Imm::Index(index) => write!(f, " ({index})"),
            Imm::Label(label) => write!(f, " {}", self.label(*label)),
            Imm::Function(callee) => write!(f, " {}", lookup(&self.printer.functions, *callee)),
            Imm::Resource(resource) => write!(f, " {}", lookup(&self.printer.resources, *resource)),
            Imm::Components(components) => write!(f, " ({})", commas(components.iter())),
            Imm::Cases(cases) => {
                write!(f, " ({})", commas(cases.iter().map(|(bits, region)| format!("{bits}: {region}"))))
            }
            Imm::Reduction(reduction) => write!(f, " {}", word(reduction)),
            Imm::Ray(value) => write!(f, " {}", word(value)),
            Imm::Atomic(op) => write!(f, " {}", word(op)),
            Imm::Barrier(mode) => write!(f, " {}", flags(*mode)),
            Imm::Image(operands) => write!(f, " {}", flags(*operands)),
            Imm::Opaque(opaque) => write!(f, " {} {} {}", name(&opaque.name), flags(opaque.props), flags(opaque.flags)),
        }
    }
}
