//! Which combinations of features the generators write: `cargo bench --bench combinations [-- PROGRAMS]`.
//!
//! Each table counts the programs that have a cell, and prints the cells that are empty though each of their parts
//! occurs and the IR allows the whole.

use std::collections::{BTreeMap, BTreeSet};

use wavecheck::ir::Scalar::{Bool, F16, F32, F64, I16, I32, I64};
use wavecheck::ir::{
    Aggregate, Def, Function, Inst, InstData, Module, Op, Props, Region, Signature, Tolerance, Type, Value,
};
use wavecheck::passes::{Context, find};
use wavecheck::{Checker, Recipe, Setup};

const USUAL_PROGRAMS: u64 = 10_000;

type Cell = Vec<String>;
type IsLegal = fn(&[&str]) -> bool;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    Resources,
    Calls,
    Layouts,
    Operands,
    Exits,
}

/// Each table's title, and which of its cells a program could have.
const TABLES: [(Table, &str, IsLegal); 5] = [
    (Table::Resources, "Operation × resource", is_legal_on_resource),
    (Table::Calls, "Type × way of crossing a call", |_| true),
    (Table::Layouts, "Access × memory × place in the layout", is_legal_access),
    (Table::Operands, "Operation × type × operands, once constants are propagated", is_legal_arithmetic),
    (Table::Exits, "Exit × what it crosses × whether it carries a value", |_| true),
];

fn is_legal_on_resource(cell: &[&str]) -> bool {
    let (op, resource) = (cell[0], cell[1]);
    let has = |part: &str| resource.contains(part);
    let is_filtered = has("Texture") && !has("Ms") && !has("RW");
    match op {
        "image_load" => (has("Texture") || has("Typed")) && !has("Cube"),
        "image_store" | "texel_ptr" => {
            (has("Texture") || has("Typed")) && has("RW") && (op == "image_store" || !has("Ms"))
        }
        "image_size" => has("Texture") || has("Typed"),
        "image_samples" => has("Ms"),
        "image_gather" => is_filtered && (has("2D") || has("Cube")),
        "buffer_ptr" => ["Constant", "Structured", "Raw", "Addressed"].into_iter().any(has),
        "buffer_size" => has("Structured") || has("Raw"),
        _ if op.starts_with("counter") => resource == "RW Structured",
        _ if op.starts_with("image") => is_filtered,
        _ => has("Scene"),
    }
}

fn is_legal_access(cell: &[&str]) -> bool {
    let (access, memory, place) = (cell[0], cell[1], cell[2]);
    match access {
        "load" => true,
        "store" => memory != "constant buffer",
        _ => ["buffer", "shared"].contains(&memory) && place.starts_with("scalar"),
    }
}

fn is_legal_arithmetic(cell: &[&str]) -> bool {
    let info = Op::ALL.iter().map(|op| op.info()).find(|info| info.name == cell[0]);
    let Some(Signature::Map(arity, class, _)) = info.map(|info| info.signature) else { return false };
    let mut scalars = [Bool, I16, I32, I64, F16, F32, F64].into_iter();
    let scalar = scalars.find(|scalar| cell[1].starts_with(&format!("{scalar:?}")));
    let is_transcendental = info.is_some_and(|info| matches!(info.tolerance, Tolerance::Within { .. }))
        && !["fdiv", "sqrt"].contains(&cell[0]);
    let is_impossible = match cell[0] {
        "sext" | "zext" => scalar == Some(I64),
        "trunc" => scalar == Some(I16),
        "quad_reduce" => cell[1] != "Bool",
        "spec_constant" => cell[2] != "constant" || cell[1].ends_with("vector"),
        name => {
            (is_transcendental || name.starts_with("dd")) && scalar == Some(F64)
                || name.starts_with("amd") && scalar == Some(Bool)
        }
    };
    scalar.is_some_and(|scalar| class.admits(scalar)) && (arity > 1 || cell[2] != "mixed") && !is_impossible
}

struct Survey<'a> {
    module: &'a Module,
    function: &'a Function,
    cells: &'a mut BTreeSet<(Table, Cell)>,
}

impl Survey<'_> {
    fn note(&mut self, table: Table, parts: &[&str]) {
        self.cells.insert((table, parts.iter().map(|&part| part.into()).collect()));
    }

    fn class(&self, ty: Type) -> String {
        match (ty, self.module.types.as_aggregate(ty)) {
            (Type::Num(scalar, 1), _) => format!("{scalar:?}"),
            (Type::Num(scalar, _), _) => format!("{scalar:?} vector"),
            (_, Some(Aggregate::Struct(_))) => "struct".into(),
            (_, Some(Aggregate::Array(Type::Num(_, 2..), _))) => "matrix".into(),
            _ => "array".into(),
        }
    }

    fn resource(&self, ty: Type) -> Option<String> {
        self.module
            .types
            .as_handle(ty)
            .map(|handle| format!("{}{:?}", if handle.is_writable() { "RW " } else { "" }, handle.shape))
    }

    /// The memory that a pointer leads into, and the last step on the way.
    fn place(&self, pointer: Value) -> Option<(String, &'static str)> {
        let made = self.function.def_inst(pointer).map(|inst| &self.function[inst]);
        match made.map(|data| (data.op, &data.args[..])) {
            Some((Op::Access, &[base, index])) => {
                let whole = self.module.types.as_pointer(self.function.ty(base))?.pointee;
                let is_fixed = self.function.as_bits(index).is_some();
                let step = match (self.module.types.as_aggregate(whole), is_fixed) {
                    (Some(Aggregate::Struct(_)), _) => "member",
                    (Some(_), true) => "fixed element",
                    (Some(_), false) => "chosen element",
                    (None, true) => "fixed component",
                    (None, false) => "chosen component",
                };
                Some((self.place(base)?.0, step))
            }
            Some((Op::BufferPtr, &[handle, ..])) if self.resource(self.function.ty(handle))? == "Constant" => {
                Some(("constant buffer".into(), "whole"))
            }
            _ => Some((
                format!("{:?}", self.module.types.as_pointer(self.function.ty(pointer))?.space).to_lowercase(),
                "whole",
            )),
        }
    }

    fn access(&mut self, data: &InstData) -> Option<()> {
        let pointer = *data
            .args
            .first()
            .filter(|_| matches!(data.op, Op::Load | Op::Store | Op::Atomic | Op::CompareExchange))?;
        let (memory, step) =
            self.place(pointer).filter(|place| !["input", "output", "payload", "texel"].contains(&&*place.0))?;
        let moved = match self.module.types.as_pointer(self.function.ty(pointer))?.pointee {
            Type::Num(_, 1) => "scalar",
            Type::Num(..) => "vector",
            _ => "aggregate",
        };
        self.note(Table::Layouts, &[data.op.info().name, &memory, &format!("{moved}, {step}")]);
        Some(())
    }

    fn call(&mut self, data: &InstData) {
        for &result in &data.results {
            self.note(Table::Calls, &[&self.class(self.function.ty(result)), "result"]);
        }
        for &argument in
            data.args.iter().filter(|&&argument| self.module.types.as_handle(self.function.ty(argument)).is_none())
        {
            let (ty, way) = match self.module.types.as_pointer(self.function.ty(argument)) {
                Some(pointer) if self.place(argument).is_some_and(|place| place.1 != "whole") => {
                    (pointer.pointee, "pointer to a part")
                }
                Some(pointer) => (pointer.pointee, "pointer"),
                None if matches!(self.function.def(argument), Def::Const(_)) => {
                    (self.function.ty(argument), "constant")
                }
                None => (self.function.ty(argument), "value"),
            };
            self.note(Table::Calls, &[&self.class(ty), way]);
        }
    }

    /// The module as the generator wrote it.
    fn as_written(&mut self, region: Region) {
        self.function.walk(region, &mut |inst| {
            let data = &self.function[inst];
            self.access(data);
            match data.args.first().and_then(|&first| self.resource(self.function.ty(first))) {
                _ if data.op == Op::Call => self.call(data),
                Some(resource)
                    if !matches!(data.op, Op::Copy | Op::Store)
                        && !data.op.has(Props::TERMINATOR | Props::CONSTRUCT) =>
                {
                    self.note(Table::Resources, &[data.op.info().name, &resource]);
                }
                _ => {}
            }
        });
    }

    /// The module once its variables are values.
    fn in_registers(&mut self, region: Region, open: &mut Vec<Inst>) {
        for &inst in &self.function[region].insts {
            let data = &self.function[inst];
            if let Some(at) = data.label().and_then(|label| open.iter().position(|&construct| construct == label)) {
                let crossed = Vec::from_iter(
                    open[at + 1..]
                        .iter()
                        .map(|&inner| self.function[inner].op.info().name)
                        .filter(|name| ["loop", "switch"].contains(name)),
                );
                let crossed = if crossed.is_empty() {
                    "neither".into()
                } else {
                    crossed[..crossed.len().min(2)].join(" around ")
                };
                let exit = format!("{} {}", data.op.info().name, self.function[open[at]].op.info().name);
                self.note(Table::Exits, &[&exit, &crossed, if data.args.is_empty() { "bare" } else { "carrying" }]);
            }
            if let (Signature::Map(..), Some(&first)) = (data.op.info().signature, data.args.first()) {
                let constants =
                    data.args.iter().filter(|&&argument| self.function.as_constant(argument).is_some()).count();
                let operands =
                    [(constants == 0, "run-time"), (constants == data.args.len(), "constant"), (true, "mixed")];
                let operands = operands.into_iter().find(|row| row.0).map_or("", |row| row.1);
                self.note(Table::Operands, &[data.op.info().name, &self.class(self.function.ty(first)), operands]);
            }
            open.push(inst);
            data.regions.iter().for_each(|&nested| self.in_registers(nested, open));
            open.pop();
        }
    }
}

fn cells_of(mut module: Module) -> BTreeSet<(Table, Cell)> {
    let mut cells = BTreeSet::new();
    let mut survey = |module: &Module, visit: fn(&mut Survey, Region)| {
        module
            .functions
            .values()
            .for_each(|function| visit(&mut Survey { module, function, cells: &mut cells }, function.body));
    };
    survey(&module, |survey, body| survey.as_written(body));
    let passes = wavecheck::passes::complete(&["inline", "sroa", "mem2reg"].map(|name| find(name).unwrap()));
    wavecheck::passes::run(&passes, &mut module, &Context::default()).unwrap();
    survey(&module, |survey, body| survey.in_registers(body, &mut Vec::new()));
    cells
}

fn main() {
    let programs = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(USUAL_PROGRAMS);
    let (mut checker, mut counts) = (Checker::new(&Setup::default(), &[]).unwrap(), BTreeMap::<_, u64>::new());
    for seed in 0..programs {
        let module = checker.generate(&Recipe::default(), seed).and_then(|case| case.shader.load()).unwrap();
        cells_of(module).into_iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    }
    for (table, title, is_legal) in TABLES {
        let seen: BTreeMap<&Cell, u64> =
            counts.iter().filter(|entry| entry.0.0 == table).map(|(key, &count)| (&key.1, count)).collect();
        let mut all: Vec<Vec<&str>> = vec![Vec::new()];
        for axis in 0..seen.keys().next().map_or(0, |cell| cell.len()) {
            let parts = BTreeSet::from_iter(seen.keys().map(|cell| cell[axis].as_str()));
            all = all.iter().flat_map(|start| parts.iter().map(|&part| [&start[..], &[part]].concat())).collect();
        }
        all.retain(|cell| is_legal(cell) && !seen.keys().any(|known| known.iter().eq(cell)));
        let rare = seen.values().filter(|&&count| count * 1000 < programs).count();
        println!(
            "\n{title}: {} cells filled, {rare} of them by under one program in a thousand; {} empty",
            seen.len(),
            all.len()
        );
        for group in all.chunk_by(|a, b| a[0] == b[0]) {
            println!(
                "  {}: {}",
                group[0][0],
                Vec::from_iter(group.iter().map(|cell| cell[1..].join(" / "))).join("; ")
            );
        }
    }
}
