//! Writes the entry function, where that is more than one of the module's own.

use wavecheck_ir::{
    BarrierMode, Builder, FuncId, Imm, Module, Op, Ports, Rate, Space, Stage, SystemValue, Type, Value,
};

use super::Unit;
use super::entry::Entry;
use crate::error::Result;
use crate::llvm::{self, Operand, Val};

/// The functions that run without being called, by name.
pub(super) struct Roots<'a> {
    /// What gives a library's variables their first values.
    constructors: Vec<&'a str>,
    /// A hull shader that passes its control points through has none.
    mains: Vec<&'a str>,
    patch: Option<&'a str>,
}

fn symbols<'a>(operand: &Operand<'a>) -> Vec<&'a str> {
    match &operand.val {
        Val::Global(name) => vec![name],
        Val::Members(members) => members.iter().flat_map(symbols).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Roots<'a> {
    pub fn of(source: &'a llvm::Module<'a>, entry: Entry<'a>) -> Result<Self> {
        let defined = || source.functions.iter().filter(|function| !function.blocks.is_empty()).map(|it| it.name);
        let mains: Vec<_> = defined()
            .filter(|&name| entry.stage == Stage::Library || entry.node.get(0).symbol() == Some(name))
            .collect();
        if mains.is_empty() && !matches!(entry.stage, Stage::Library | Stage::Hull) {
            return Err(entry.node.at.error("the entry point's function is not defined"));
        }
        let listed = source.globals.iter().filter(|global| global.name == "llvm.global_ctors");
        let constructors = listed.flat_map(|global| symbols(&global.initial)).collect();
        Ok(Self { constructors, mains, patch: entry.patch_function() })
    }

    /// The one function that is the whole entry point, if there is one.
    pub fn alone(&self, stage: Stage) -> Option<&'a str> {
        let needs_more = !self.constructors.is_empty()
            || matches!(stage, Stage::Library | Stage::Hull)
            || stage.is_of_rays()
            || !stage.runs();
        self.mains.first().copied().filter(|_| !needs_more)
    }

    /// They, and all that they call.
    pub fn reach(&self, source: &'a llvm::Module<'a>) -> Vec<&'a llvm::Function<'a>> {
        let mut wanted: rustc_hash::FxHashSet<&str> =
            self.constructors.iter().chain(&self.mains).copied().chain(self.patch).collect();
        loop {
            let reached: Vec<_> =
                source.functions.iter().filter(|it| !it.blocks.is_empty() && wanted.contains(it.name)).collect();
            let known = wanted.len();
            wanted.extend(reached.iter().flat_map(|function| function.operations()).map(|call| call.callee));
            if wanted.len() == known {
                return reached;
            }
        }
    }
}

/// A function with the types that it takes and gives.
struct Callee {
    id: FuncId,
    params: Vec<Type>,
    results: Vec<Type>,
}

impl Callee {
    fn call(&self, b: &mut Builder<'_>) {
        let args: Vec<_> = self.params.iter().map(|&ty| b.func.undef(ty)).collect();
        b.call(self.id, &args, &self.results);
    }
}

impl<'a> Unit<'a> {
    pub(super) fn write_entry(&mut self, module: &mut Module, roots: &Roots<'a>) -> Result<()> {
        let callees = |names: &[&str]| -> Result<Vec<Callee>> {
            let callee = |name: &&str| {
                let id = self.function(name, self.entry.node.at)?;
                let function = &module.functions[id];
                let params = function.params().iter().map(|&param| function.ty(param)).collect();
                Ok(Callee { id, params, results: function.result_types.clone() })
            };
            names.iter().map(callee).collect()
        };
        let (constructors, mains, patch) =
            (callees(&roots.constructors)?, callees(&roots.mains)?, callees(roots.patch.as_slice())?);
        let mut b = module.builder(module.entry.function);
        constructors.iter().for_each(|constructor| constructor.call(&mut b));
        match (self.entry.stage, &mains[..]) {
            (stage, [main]) if stage.is_of_rays() => self.call_with_records(&mut b, main)?,
            (Stage::Hull, []) => self.pass_through(&mut b),
            _ => mains.iter().for_each(|main| main.call(&mut b)),
        }
        for function in patch {
            b.effect(Op::Barrier, Imm::Barrier(BarrierMode::SYNC | BarrierMode::SHARED_FENCE), &[]);
            let operands = [b.op(Op::GroupIndex, &[]), b.i32(0)];
            let is_first = b.op(Op::IEq, &operands);
            let branch = b.if_else(is_first, &[]);
            b.within(branch, 0, |b| function.call(b));
            for region in 0..2 {
                b.within(branch, region, |b| b.exit(branch, &[]));
            }
        }
        b.ret(&[]);
        Ok(())
    }

    /// A ray stage takes pointers to its payload and then to its attributes.
    fn call_with_records(&mut self, b: &mut Builder<'_>, main: &Callee) -> Result<()> {
        let mut ports = Ports { b, globals: &mut self.globals };
        let mut args: Vec<Value> = Vec::new();
        for (&param, record) in main.params.iter().zip([SystemValue::Payload, SystemValue::HitAttribute]) {
            let pointer = ports
                .b
                .types
                .as_pointer(param)
                .ok_or_else(|| self.entry.node.at.error("a ray stage takes pointers"))?;
            let (variable, given) = (ports.b.var(pointer.pointee), ports.load_record(record, pointer.pointee));
            ports.b.store(variable, given);
            args.push(variable);
        }
        ports.b.call(main.id, &args, &main.results);
        if let Some(&payload) = args.first() {
            let value = ports.b.load(payload);
            ports.store_payload(value);
        }
        Ok(())
    }

    fn pass_through(&mut self, b: &mut Builder<'_>) {
        let own = b.op(Op::GroupIndex, &[]);
        let of_points = |space| {
            self.globals.iter().filter(move |(_, it)| {
                it.space == space && it.interface.as_ref().is_some_and(|it| it.rate == Rate::Vertex)
            })
        };
        for (input, output) in of_points(Space::Input).zip(of_points(Space::Output)) {
            let [from, to] = [input, output].map(|(id, global)| {
                let whole = b.global(id, global.space, global.ty);
                b.op(Op::Access, &[whole, own])
            });
            b.effect(Op::CopyMemory, Imm::None, &[to, from]);
        }
    }
}
