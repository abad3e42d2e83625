//! `dce`: removes the instructions, constructs, results, loop parameters and functions that no effect depends on.
//!
//! Legality: effects, volatile accesses, returns and pending roots of `precise` are live. A live instruction needs
//! its operands and every construct around it, and a live construct needs each jump that names it. A store to a
//! variable is live only if the variable is.

use smallvec::SmallVec;
use wavecheck_ir::{Function, Inst, Marks, Module, Op, Props, Region, SecondaryMap, Value};

use crate::analysis::{Object, Tree, is_volatile};
use crate::editor::{Editor, edit_functions, kept};
use crate::fault::wrong::stores_shared;
use crate::table::{Sparse, dense};
use crate::{Context, Fault, PassError};

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let changed = edit_functions(module, context, |e| {
        let live = Liveness::new(e);
        live.sweep(e, e.b.func.body);
    });
    Ok((module.functions.len() > 1 && module.remove_unreachable_functions()) || changed)
}

struct Liveness {
    tree: Tree,
    insts: SecondaryMap<Inst, bool>,
    values: SecondaryMap<Value, bool>,
    /// The stores that wait on each variable.
    stores: Sparse<Inst, SmallVec<[Inst; 4]>>,
}

impl Liveness {
    fn new(e: &Editor) -> Self {
        let function: &Function = e.b.func;
        let (insts, values) = (dense(function.inst_bound(), false), dense(function.value_bound(), false));
        let mut live = Self { tree: Tree::new(function), insts, values, stores: Sparse::default() };
        let (mut insts, mut values) = (live.roots(e), Vec::new());
        loop {
            if let Some(value) = values.pop() {
                if !std::mem::replace(&mut live.values[value], true) {
                    live.follow_value(function, value, &mut insts, &mut values);
                }
            } else if let Some(inst) = insts.pop() {
                if !std::mem::replace(&mut live.insts[inst], true) {
                    live.follow_inst(e, inst, &mut insts, &mut values);
                }
            } else {
                return live;
            }
        }
    }

    fn roots(&mut self, e: &Editor) -> Vec<Inst> {
        let mut roots = Vec::new();
        for &inst in &self.tree.order {
            let data = &e.b.func[inst];
            let pinned = is_volatile(e, inst) || e.env.pending && data.marks.contains(Marks::PRECISE);
            if !pinned
                && matches!(data.op, Op::Store | Op::CopyMemory)
                && let Object::Var(var) = Object::of(e.b.func, e.b.types, data.args[0])
            {
                self.stores[var].push(inst);
            } else if pinned
                || data.props().contains(Props::WRITES)
                    && !(e.fault(Fault::SharedStoreRemoved) && stores_shared(e, inst))
                || data.op == Op::Return
                || data.op == Op::Loop && self.tree.exits(e.b.func, inst).next().is_none()
            {
                roots.push(inst);
            }
        }
        roots
    }

    fn follow_value(&self, function: &Function, value: Value, insts: &mut Vec<Inst>, values: &mut Vec<Value>) {
        let Some((construct, op, position)) = self.tree.supplier(function, value) else {
            return insts.extend(function.def_inst(value));
        };
        let jumps = self.tree.jumps(construct).filter(|&jump| function[jump].op == op);
        values.extend(jumps.chain((op == Op::Repeat).then_some(construct)).map(|it| function[it].args[position]));
        insts.push(construct);
    }

    fn follow_inst(&self, e: &Editor, inst: Inst, insts: &mut Vec<Inst>, values: &mut Vec<Value>) {
        let data = &e.b.func[inst];
        if !(data.op == Op::Loop && e.fault(Fault::AdceDropsOuterLoop)) {
            insts.extend(self.tree.parent(inst).filter(|&parent| !self.insts[parent]));
        }
        match data.op {
            Op::Exit | Op::Repeat | Op::Loop => {}
            Op::Var => insts.extend(&self.stores[inst]),
            _ => values.extend_from_slice(&data.args),
        }
        if !data.regions.is_empty() {
            insts.extend(self.tree.jumps(inst));
            if e.env.pending && data.marks.contains(Marks::PRECISE) {
                values.extend_from_slice(&data.results);
            }
        }
    }

    fn sweep(&self, e: &mut Editor, region: Region) {
        let mut insts = std::mem::take(&mut e.b.func[region].insts);
        let before = insts.len();
        insts.retain(|&inst| self.insts[inst] || e.b.func[inst].op.has(Props::TERMINATOR));
        e.changed |= insts.len() < before;
        for &inst in &insts {
            if !e.b.func[inst].regions.is_empty() {
                self.trim(e, inst);
                e.regions(inst).into_iter().for_each(|nested| self.sweep(e, nested));
            }
        }
        e.b.func[region].insts = insts;
    }

    /// Drops a construct's dead results and parameters.
    fn trim(&self, e: &mut Editor, construct: Inst) {
        let body = e.b.func[construct].regions[0];
        for (op, values) in [(Op::Exit, e.results(construct)), (Op::Repeat, e.b.func[body].params.clone())] {
            if values.iter().all(|&value| self.values[value]) {
                continue;
            }
            let keep: Vec<bool> = values.iter().map(|&value| self.values[value]).collect();
            for supplier in self.tree.jumps(construct).chain((op == Op::Repeat).then_some(construct)) {
                if supplier == construct || e.b.func[supplier].op == op {
                    e.b.func[supplier].args = kept(&e.b.func[supplier].args, &keep);
                }
            }
            match op {
                Op::Exit => e.b.func.set_results(construct, kept(&values, &keep)),
                _ => e.b.func.set_params(body, kept(&values, &keep)),
            }
            e.changed = true;
        }
    }
}
