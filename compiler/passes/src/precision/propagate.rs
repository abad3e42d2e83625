//! `propagate-precise`: marks every float operation that a root of `precise` depends on.
//!
//! Legality: it may mark too much, never too little. It follows operands, the arguments and results of calls, every
//! store to the variable or resource that a load reads, and the branches that decide which value arrives.

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Def, FuncId, Inst, InstData, Marks, Module, Op, Precision, PrimaryMap, Props, SecondaryMap, Space, Tolerance, Type,
    Value,
};

use crate::analysis::{Object, Tree};
use crate::fault::wrong;
use crate::{Context, Fault, PassError};

/// An instruction of some function.
type Site = (FuncId, Inst);
/// Memory, with the function that owns it if it is a variable.
type Memory = (Option<FuncId>, Object);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Value(FuncId, Value),
    /// An instruction and its operands.
    Inst(Site),
    /// Whatever decides whether an instruction runs.
    Control(Site),
    /// A construct's condition, and whatever decides how it is left.
    Construct(Site),
    /// Whatever decides whether a function runs, and where it returns.
    Function(FuncId),
    Memory(Memory),
}

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    if std::mem::replace(&mut module.precision, Precision::Propagated) == Precision::Propagated {
        return Ok(false);
    }
    let mut roots = roots(module);
    if !roots.is_empty() {
        let slice = Slice::new(module, context);
        // Marking more is always legal, so leaving fast what no precise value seems to load is the rewrite.
        if !context.rule("spare-unread-stores") {
            roots.extend(slice.writers.keys().map(|&memory| Need::Memory(memory)));
        }
        for (id, inst) in slice.close(roots) {
            let data = &mut module.functions[id][inst];
            if rounds(data) && (context.fault != Some(Fault::IeeeStrictMissesIntrinsics) || wrong::is_operator(data)) {
                data.marks |= Marks::PRECISE;
            }
        }
    }
    Ok(true)
}

/// Whether the mark means anything on this instruction.
fn rounds(data: &InstData) -> bool {
    let combines_floats = matches!(data.imm, wavecheck_ir::Imm::Reduction(how) if how.op().has(Props::FLOAT_MATH));
    data.op.has(Props::FLOAT_MATH) || data.op.info().tolerance != Tolerance::Exact || combines_floats
}

fn roots(module: &Module) -> Vec<Need> {
    let globals = module.globals.iter().filter(|(_, global)| global.marks.contains(Marks::PRECISE));
    let mut roots: Vec<Need> =
        globals.map(|(id, global)| Need::Memory((None, Object::Global(id, global.space)))).collect();
    for (id, function) in &module.functions {
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            if data.marks.contains(Marks::PRECISE) {
                roots.extend([Need::Inst((id, inst)), Need::Control((id, inst))]);
                roots.extend(data.results.iter().map(|&result| Need::Value(id, result)));
                roots.extend((data.op == Op::Var).then_some(Need::Memory((Some(id), Object::Var(inst)))));
            }
        });
    }
    roots
}

struct Slice<'a> {
    module: &'a Module,
    fault: Option<Fault>,
    trees: PrimaryMap<FuncId, Tree>,
    calls: SecondaryMap<FuncId, Vec<Site>>,
    returns: SecondaryMap<FuncId, Vec<Inst>>,
    writers: FxHashMap<Memory, Vec<Site>>,
    /// The memory that a pointer which cannot be traced might reach.
    escaped: FxHashMap<Memory, Space>,
    work: Vec<Need>,
}

impl<'a> Slice<'a> {
    fn new(module: &'a Module, context: &Context) -> Self {
        let (calls, returns, writers, escaped, work) = Default::default();
        let trees = module.functions.values().map(Tree::new).collect();
        let mut slice = Self { module, fault: context.fault, trees, calls, returns, writers, escaped, work };
        for (id, function) in &module.functions {
            function.walk(function.body, &mut |inst| slice.index((id, inst)));
        }
        slice
    }

    fn memory(&self, id: FuncId, pointer: Value) -> Option<Memory> {
        let function = &self.module.functions[id];
        matches!(function.ty(pointer), Type::Pointer(_) | Type::Handle(_)).then(|| {
            let object = Object::of(function, &self.module.types, pointer);
            (matches!(object, Object::Var(_)).then_some(id), object)
        })
    }

    fn index(&mut self, (id, inst): Site) {
        let data = &self.module.functions[id][inst];
        if let Some(callee) = data.callee() {
            self.calls[callee].push((id, inst));
        }
        if data.op == Op::Return {
            self.returns[id].push(inst);
        }
        let hands_on = matches!(data.op, Op::Call | Op::Select | Op::Loop | Op::Exit | Op::Repeat | Op::Return);
        let written = match data.op {
            Op::Call => &[],
            Op::Store | Op::CopyMemory => &data.args[..1],
            _ if data.props().contains(Props::WRITES) => &data.args[..],
            _ => &[],
        };
        for &arg in if hands_on { &data.args[..] } else { written } {
            let Some(memory) = self.memory(id, arg) else { continue };
            if hands_on || memory.1.space() == Space::Buffer {
                self.escaped.insert(memory, memory.1.space());
            }
            if !hands_on {
                self.writers.entry(memory).or_default().push((id, inst));
            }
        }
    }

    /// The instructions that the roots depend on.
    fn close(mut self, roots: Vec<Need>) -> Vec<Site> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut found = Vec::new();
        self.work = roots;
        while let Some(need) = self.work.pop() {
            if !seen.insert(need) {
                continue;
            }
            match need {
                Need::Value(id, value) => self.value(id, value),
                Need::Inst(site) => {
                    found.push(site);
                    self.operands(site);
                }
                Need::Control((id, inst)) => {
                    self.work
                        .push(self.trees[id].parent(inst).map_or(Need::Function(id), |it| Need::Construct((id, it))));
                }
                Need::Construct((id, construct)) => {
                    let data = &self.module.functions[id][construct];
                    self.work.extend(data.args.first().filter(|_| data.op != Op::Loop).map(|&it| Need::Value(id, it)));
                    self.work
                        .extend(self.trees[id].jumps(construct).chain([construct]).map(|it| Need::Control((id, it))));
                }
                Need::Function(id) => {
                    let returns = self.returns[id].iter().map(|&inst| (id, inst));
                    self.work.extend(returns.chain(self.calls[id].iter().copied()).map(Need::Control));
                }
                Need::Memory(memory) => self.stores(memory),
            }
        }
        found
    }

    fn value(&mut self, id: FuncId, value: Value) {
        let functions = &self.module.functions;
        let function = &functions[id];
        if let Some((construct, op, position)) = self.trees[id].supplier(function, value) {
            let jumps = self.trees[id].jumps(construct).filter(|&jump| function[jump].op == op);
            let suppliers = jumps.chain((op == Op::Repeat).then_some(construct));
            self.work.extend(suppliers.map(|supplier| Need::Value(id, function[supplier].args[position])));
            self.work.push(Need::Construct((id, construct)));
            return;
        }
        match *function.def(value) {
            Def::Param(_, position) => {
                let passed =
                    |&(caller, call): &Site| Need::Value(caller, functions[caller][call].args[position as usize]);
                self.work.extend(self.calls[id].iter().map(passed));
            }
            Def::Result(inst, _) => self.work.push(Need::Inst((id, inst))),
            Def::Const(_) | Def::Global(_) => {}
        }
    }

    fn operands(&mut self, (id, inst): Site) {
        let data = &self.module.functions[id][inst];
        self.work.extend(data.args.iter().map(|&arg| Need::Value(id, arg)));
        if let Some(callee) = data.callee() {
            self.work.extend(self.returns[callee].iter().map(|&inst| Need::Inst((callee, inst))));
            self.work.push(Need::Function(callee));
        } else if data.props().contains(Props::READS) && self.fault != Some(Fault::PreciseStopsAtLoads) {
            let read = &data.args[usize::from(data.op == Op::CopyMemory)..];
            let read: Vec<Memory> = read.iter().filter_map(|&arg| self.memory(id, arg)).collect();
            self.work.extend(read.into_iter().map(Need::Memory));
        }
        if data.props().contains(Props::CONVERGENT) {
            self.work.push(Need::Control((id, inst)));
        }
    }

    fn stores(&mut self, memory: Memory) {
        let writers = self.writers.get(&memory).into_iter().flatten();
        self.work.extend(writers.flat_map(|&site| [Need::Inst(site), Need::Control(site)]));
        if let Object::Any(space) = memory.1 {
            let reached = self.escaped.iter().filter(|&(_, &other)| other == space);
            self.work.extend(reached.map(|(&memory, _)| Need::Memory(memory)));
        } else if let Some(&space) = self.escaped.get(&memory) {
            let untraced = (None, Object::Any(space));
            self.work.extend(self.writers.contains_key(&untraced).then_some(Need::Memory(untraced)));
        }
    }
}
