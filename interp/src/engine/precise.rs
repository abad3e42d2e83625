//! Which instructions may feed a precise root, and which of those an output, in a module whose marks are not propagated yet.
//!
//! This errs on the side of more, and shares nothing with the pass that it helps to judge. What must be precise is
//! decided at run time instead, by what actually reaches a root.

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Def, FuncId, Function, GlobalId, Inst, Marks, Module, Op, Props, Region, SecondaryMap, Space, Type, Value,
};

#[derive(Clone, Copy)]
enum Node {
    /// A pointer stands for all that it can point at.
    Value(FuncId, Value),
    Global(GlobalId),
    /// An instruction, or the path taken through a construct.
    Inst(FuncId, Inst),
    Returned(FuncId),
}

#[derive(Default)]
struct Graph {
    /// For each function, the numbers of its first value and of its first instruction.
    firsts: SecondaryMap<FuncId, [u32; 2]>,
    first_returned: u32,
    /// For each node by its number, one more than the index of its last edge.
    last_edges: Vec<u32>,
    /// What a node needs, and likewise its edge before this one.
    edges: Vec<(Node, u32)>,
    roots: Vec<Node>,
    /// What a run shows, or what decides where it goes.
    effects: Vec<Node>,
}

/// What an instruction that feeds a root feeds besides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feeds {
    Output,
    Nothing,
}

pub fn feeding(module: &Module) -> FxHashMap<(FuncId, Inst), Feeds> {
    let mut graph = Graph::default();
    let marked = |marks: Marks| marks.contains(Marks::PRECISE);
    graph
        .roots
        .extend(module.globals.iter().filter(|(_, global)| marked(global.marks)).map(|(id, _)| Node::Global(id)));
    let has_root = |function: &Function| function.all_insts().iter().any(|&inst| marked(function[inst].marks));
    if graph.roots.is_empty() && !module.functions.values().any(has_root) {
        return FxHashMap::default();
    }
    graph.number(module);
    for (id, function) in module.functions.iter() {
        graph.region(module, id, function.body, None);
    }

    let outputs = module.globals.iter().filter(|(_, global)| global.space != Space::Private);
    graph.effects.extend(outputs.map(|(id, _)| Node::Global(id)));
    let [precise, shown] = [&graph.roots, &graph.effects].map(|nodes| graph.needed_by(nodes.clone()));
    let feeds = |node| if shown[graph.index(node)] { Feeds::Output } else { Feeds::Nothing };
    let insts = module
        .functions
        .iter()
        .flat_map(|(id, function)| (0..function.inst_bound() as u32).map(move |inst| (id, Inst::from_u32(inst))));
    let precise = insts.filter(|&(id, inst)| precise[graph.index(Node::Inst(id, inst))]);
    precise.map(|(id, inst)| ((id, inst), feeds(Node::Inst(id, inst)))).collect()
}

fn node(module: &Module, id: FuncId, value: Value) -> Node {
    if let Def::Global(global) = module.functions[id].def(value) {
        Node::Global(*global)
    } else {
        Node::Value(id, value)
    }
}

/// Whether precision follows values through what this points at. It does not through buffers.
fn is_variable(module: &Module, ty: Type) -> bool {
    module.types.as_pointer(ty).is_some_and(|pointer| !matches!(pointer.space, Space::Buffer | Space::Texel))
}

impl Graph {
    /// Globals come first, then what the functions return, and then each function's values and instructions.
    fn number(&mut self, module: &Module) {
        self.first_returned = module.globals.len() as u32;
        let mut next = module.globals.len() + module.functions.len();
        for (id, function) in module.functions.iter() {
            self.firsts[id] = [next, next + function.value_bound()].map(|first| first as u32);
            next += function.value_bound() + function.inst_bound();
        }
        self.last_edges = vec![0; next];
        self.edges.reserve(2 * next);
    }

    fn index(&self, node: Node) -> usize {
        (match node {
            Node::Global(global) => global.as_u32(),
            Node::Returned(id) => self.first_returned + id.as_u32(),
            Node::Value(id, value) => self.firsts[id][0] + value.as_u32(),
            Node::Inst(id, inst) => self.firsts[id][1] + inst.as_u32(),
        }) as usize
    }

    /// For each node by its number.
    fn needed_by(&self, mut pending: Vec<Node>) -> Vec<bool> {
        let mut reached = vec![false; self.last_edges.len()];
        while let Some(node) = pending.pop() {
            let index = self.index(node);
            let mut edge = if std::mem::replace(&mut reached[index], true) { 0 } else { self.last_edges[index] };
            while let Some(at) = edge.checked_sub(1) {
                let (used, earlier) = self.edges[at as usize];
                pending.push(used);
                edge = earlier;
            }
        }
        reached
    }

    fn need(&mut self, user: Node, used: Node) {
        let index = self.index(user);
        self.edges.push((used, self.last_edges[index]));
        self.last_edges[index] = self.edges.len() as u32;
    }

    /// `to` takes the value of `from`. Pointers then name the same memory, so the need goes both ways.
    fn pass(&mut self, module: &Module, (to_id, to): (FuncId, Value), (from_id, from): (FuncId, Value)) {
        let (user, used) = (node(module, to_id, to), node(module, from_id, from));
        self.need(user, used);
        if is_variable(module, module.functions[to_id].ty(to))
            && is_variable(module, module.functions[from_id].ty(from))
        {
            self.need(used, user);
        }
    }

    fn region(&mut self, module: &Module, id: FuncId, region: Region, around: Option<Inst>) {
        let function = &module.functions[id];
        for &inst in &function[region].insts {
            self.inst(module, id, inst, around);
            function[inst].regions.iter().for_each(|&nested| self.region(module, id, nested, Some(inst)));
        }
    }

    fn inst(&mut self, module: &Module, id: FuncId, inst: Inst, around: Option<Inst>) {
        let function = &module.functions[id];
        let (data, this) = (&function[inst], Node::Inst(id, inst));
        if data.marks.contains(Marks::PRECISE) {
            self.roots.push(if data.op == Op::Var { Node::Value(id, data.results[0]) } else { this });
        }
        let sets_variable = data.op == Op::Store && is_variable(module, function.ty(data.args[0]));
        if data.op.has(Props::TERMINATOR | Props::WRITES) && !sets_variable {
            self.effects.push(this);
        }
        data.results.iter().for_each(|&result| self.need(Node::Value(id, result), this));
        // Only what crosses a construct's edge depends on the path taken.
        if data.op.has(Props::CONSTRUCT | Props::TERMINATOR | Props::WRITES) {
            around.iter().for_each(|&construct| self.need(this, Node::Inst(id, construct)));
        }
        let mut pass_all = |to_id, to: &[Value]| {
            to.iter().zip(&data.args).for_each(|(&to, &from)| self.pass(module, (to_id, to), (id, from)));
        };
        match (data.op, data.label(), data.callee()) {
            (Op::Loop, ..) => pass_all(id, &function[data.regions[0]].params),
            (op, Some(label), _) => {
                let target = &function[label];
                pass_all(id, if op == Op::Exit { &target.results } else { &function[target.regions[0]].params });
                self.need(Node::Inst(id, label), this);
            }
            (_, _, Some(callee)) => {
                pass_all(callee, module.functions[callee].params());
                self.need(this, Node::Returned(callee));
            }
            (op, ..) => {
                data.args.iter().for_each(|&arg| self.need(this, node(module, id, arg)));
                for (&result, &arg) in
                    data.results.iter().flat_map(|result| data.args.iter().map(move |arg| (result, arg)))
                {
                    self.pass(module, (id, result), (id, arg));
                }
                if op == Op::Return {
                    self.need(Node::Returned(id), this);
                }
                let written = data
                    .args
                    .iter()
                    .find(|&&arg| op.has(Props::WRITES) && module.types.as_pointer(function.ty(arg)).is_some());
                if let Some(&pointer) = written.filter(|&&pointer| is_variable(module, function.ty(pointer))) {
                    self.need(node(module, id, pointer), this);
                }
            }
        }
    }
}
