//! `sccp`: finds the values that are constant on every path that can run, assuming the best of each loop until it
//! proves otherwise.
//!
//! Legality: a value only ever falls, from unknown to one constant to varying, and each fall is passed on to all its
//! users. A result or parameter meets what every jump that can run supplies.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wavecheck_ir::{Args, Constant, Inst, Op, Props, Region, SecondaryMap, Value};

use crate::Fault;
use crate::analysis::{Tree, Users, chosen_region};
use crate::editor::Editor;
use crate::fold::{Node, evaluate};
use crate::table::dense;

#[derive(Clone, Copy, Default, PartialEq)]
enum Lattice {
    #[default]
    Unknown,
    Constant(Value),
    Varying,
}

struct Solver {
    tree: Tree,
    users: Users,
    values: SecondaryMap<Value, Lattice>,
    reached: SecondaryMap<Inst, bool>,
    /// The times of the instructions that control has just reached. Taking the earliest first makes the fewest falls.
    flow: BinaryHeap<Reverse<u32>>,
    /// The operands whose values have fallen.
    fallen: Vec<(Inst, usize)>,
}

pub(crate) fn run(e: &mut Editor) {
    let tree = Tree::new(e.b.func);
    let users = Users::new(e.b.func, &tree.order);
    let (values, reached) = (dense(e.b.func.value_bound(), Lattice::Unknown), dense(e.b.func.inst_bound(), false));
    let (flow, fallen) = Default::default();
    let mut solver = Solver { tree, users, values, reached, flow, fallen };
    e.b.func.params().iter().for_each(|&param| solver.values[param] = Lattice::Varying);
    solver.enter(e, e.b.func.body);
    solver.solve(e);
    for &inst in &solver.tree.order {
        for arg in &mut e.b.func[inst].args {
            if let Lattice::Constant(constant) = solver.values[*arg] {
                *arg = constant;
                e.changed = true;
            }
        }
    }
}

/// The rule under which a constant is carried through a construct.
fn rule_of(construct: Op) -> &'static str {
    match construct {
        Op::Loop => "through-loop",
        Op::Switch => "through-switch",
        _ => "through-join",
    }
}

impl Solver {
    fn solve(&mut self, e: &mut Editor) {
        loop {
            if let Some(Reverse(time)) = self.flow.pop() {
                let inst = self.tree.order[time as usize];
                if !std::mem::replace(&mut self.reached[inst], true) {
                    self.reach(e, inst);
                }
            } else if let Some((inst, position)) = self.fallen.pop() {
                self.update(e, inst, position..position + 1);
            } else {
                return;
            }
        }
    }

    fn enter(&mut self, e: &Editor, region: Region) {
        self.flow.push(Reverse(self.tree.time(e.b.func[region].insts[0])));
    }

    fn reach(&mut self, e: &mut Editor, inst: Inst) {
        let data = &e.b.func[inst];
        match (data.op, data.label()) {
            (Op::Scope | Op::Loop, _) => self.enter(e, data.regions[0]),
            (Op::Exit, Some(label)) => self.flow.push(Reverse(self.tree.end(label))),
            (op, _) if op.has(Props::TERMINATOR | Props::CONSTRUCT) => {}
            _ => self.flow.push(Reverse(self.tree.end(inst))),
        }
        self.update(e, inst, 0..data.args.len());
    }

    fn lattice(&self, e: &Editor, value: Value) -> Lattice {
        match e.b.func.def(value) {
            wavecheck_ir::Def::Const(Constant::Undef) | wavecheck_ir::Def::Global(_) => Lattice::Varying,
            wavecheck_ir::Def::Const(_) => Lattice::Constant(value),
            _ => self.values[value],
        }
    }

    /// Passes on what is known of some operands of an instruction that can run.
    fn update(&mut self, e: &mut Editor, inst: Inst, operands: std::ops::Range<usize>) {
        let data = &e.b.func[inst];
        let target = &e.b.func[data.label().unwrap_or(inst)];
        match data.op {
            Op::Exit | Op::Repeat | Op::Loop => {
                let receivers = if data.op == Op::Exit { &target.results } else { &e.b.func[target.regions[0]].params };
                for position in operands {
                    let passed = match self.lattice(e, data.args[position]) {
                        Lattice::Constant(_) if !e.rule(rule_of(target.op)) => Lattice::Varying,
                        Lattice::Varying if target.op == Op::Switch && e.fault(Fault::ValueCacheIgnoresSwitchEdge) => {
                            continue;
                        }
                        passed => passed,
                    };
                    self.lower(e, receivers[position], passed);
                }
            }
            Op::If | Op::Switch => {
                let known =
                    if let Lattice::Constant(it) = self.lattice(e, data.args[0]) { e.b.func.as_bits(it) } else { None };
                match known {
                    Some(bits) => self.enter(e, data.regions[chosen_region(data, bits)]),
                    None => data.regions.iter().for_each(|&arm| self.enter(e, arm)),
                }
            }
            Op::Scope => {}
            _ => {
                let results = e.results(inst);
                if results.iter().any(|&result| self.values[result] != Lattice::Varying) {
                    let value = self.compute(e, inst).map_or(Lattice::Varying, Lattice::Constant);
                    results.into_iter().for_each(|result| self.lower(e, result, value));
                }
            }
        }
    }

    fn compute(&self, e: &mut Editor, inst: Inst) -> Option<Value> {
        let data = &e.b.func[inst];
        let constant = |arg: Value| if let Lattice::Constant(it) = self.lattice(e, arg) { Some(it) } else { None };
        let &[result] = &data.results[..] else { return None };
        if data.op == Op::Select
            && let Some(bits) = constant(data.args[0]).and_then(|condition| e.b.func.as_bits(condition))
        {
            return constant(data.args[if bits == 0 { 2 } else { 1 }]);
        }
        let args: Args = data.args.iter().map(|&arg| constant(arg)).collect::<Option<_>>()?;
        let node = Node { op: data.op, imm: data.imm.clone(), args, ty: e.b.ty(result), marks: data.marks };
        evaluate(e, &node)
    }

    fn lower(&mut self, e: &Editor, value: Value, to: Lattice) {
        let old = self.values[value];
        self.values[value] = match (old, to) {
            _ if old == to => return,
            (_, Lattice::Unknown) | (Lattice::Varying, _) => return,
            (Lattice::Unknown, _) => to,
            _ => Lattice::Varying,
        };
        let skips_joins = old != Lattice::Unknown && e.fault(Fault::CcpPhiNotRevisited);
        let users = self.users.of(value).filter(|&(user, _)| self.reached[user]);
        self.fallen.extend(users.filter(|&(user, _)| !(skips_joins && e.b.func[user].op == Op::Exit)));
    }
}
