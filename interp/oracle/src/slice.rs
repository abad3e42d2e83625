//! What became of each line of a shader: whether it ran, and whether an output that was compared depends on it.
//!
//! Dependence is worked out from the code: through operands, the branches around an instruction, variables and calls.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Def, FuncId, Function, GlobalId, Inst, Module, Op, Props, Region, Space, Value};

use crate::extent::end_to_end;
use crate::outputs::Place;
use crate::{Baseline, Side};

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineState {
    Unreached,
    Ran,
    Compared,
}

/// Something that outputs may depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Inst(FuncId, Inst),
    /// That a function is called at all.
    Entered(FuncId),
    Result(FuncId),
    Parameter(FuncId, u32),
    /// What was stored through a pointer, which is no part of another.
    Contents(FuncId, Value),
    Global(GlobalId),
}

/// What each node depends on.
#[derive(Default)]
struct Graph(FxHashMap<Node, Vec<Node>>);

struct Walk<'a> {
    graph: &'a mut Graph,
    module: &'a Module,
    id: FuncId,
    function: &'a Function,
    owners: FxHashMap<Region, Inst>,
}

impl Graph {
    fn of(module: &Module) -> Self {
        let mut graph = Self::default();
        for id in module.reachable_functions() {
            let function = &module.functions[id];
            let mut walk = Walk { graph: &mut graph, module, id, function, owners: FxHashMap::default() };
            walk.region(function.body, Node::Entered(id));
        }
        graph
    }

    fn add(&mut self, node: Node, needs: impl IntoIterator<Item = Node>) {
        self.0.entry(node).or_default().extend(needs);
    }

    fn closure(&self, mut pending: Vec<Node>) -> FxHashSet<Node> {
        let mut needed = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if needed.insert(node) {
                pending.extend(self.0.get(&node).into_iter().flatten());
            }
        }
        needed
    }
}

impl Walk<'_> {
    fn definition(&self, value: Value) -> Option<Node> {
        match *self.function.def(value) {
            Def::Result(inst, _) => Some(Node::Inst(self.id, inst)),
            Def::Param(region, index) if region == self.function.body => Some(Node::Parameter(self.id, index)),
            Def::Param(region, _) => self.owners.get(&region).map(|&owner| Node::Inst(self.id, owner)),
            Def::Const(_) | Def::Global(_) => None,
        }
    }

    /// Stores to resources are outputs themselves, so only the shader's own memory has contents.
    fn contents(&self, pointer: Value) -> Option<Node> {
        let space = self.module.types.as_pointer(self.function.ty(pointer))?.space;
        let whole = |&part: &Value| {
            let data = &self.function[self.function.def_inst(part)?];
            matches!(data.op, Op::Access | Op::PointerCast | Op::Copy).then(|| data.args[0])
        };
        let root = std::iter::successors(Some(pointer), whole).last()?;
        match *self.function.def(root) {
            _ if matches!(space, Space::Buffer | Space::Texel) => None,
            Def::Global(global) => Some(Node::Global(global)),
            _ => Some(Node::Contents(self.id, root)),
        }
    }

    fn region(&mut self, region: Region, parent: Node) {
        // An instruction runs only if the jumps before it were not taken.
        let mut guard = parent;
        for &inst in &self.function[region].insts {
            let (data, node) = (&self.function[inst], Node::Inst(self.id, inst));
            self.graph.add(node, [guard]);
            match data.callee() {
                Some(callee) => self.call(inst, callee),
                None => self.operation(inst),
            }
            for &nested in &data.regions {
                self.owners.insert(nested, inst);
                self.region(nested, node);
            }
            if data.regions.iter().any(|&nested| self.returns(nested)) {
                guard = node;
            }
        }
    }

    fn returns(&self, region: Region) -> bool {
        let mut returns = false;
        self.function.walk(region, &mut |inst| returns |= self.function[inst].op == Op::Return);
        returns
    }

    fn operation(&mut self, inst: Inst) {
        let (data, node) = (&self.function[inst], Node::Inst(self.id, inst));
        let operands: Vec<Node> = data.args.iter().filter_map(|&arg| self.definition(arg)).collect();
        self.graph.add(node, operands);
        for (position, &arg) in data.args.iter().enumerate() {
            let Some(contents) = self.contents(arg) else { continue };
            let is_source = data.op == Op::CopyMemory && position == 1;
            if data.props().contains(Props::WRITES) && !is_source {
                self.graph.add(contents, [node]);
            }
            if data.props().contains(Props::READS) && (data.op != Op::CopyMemory || is_source) {
                self.graph.add(node, [contents]);
            }
        }
        match data.label() {
            Some(construct) => self.graph.add(Node::Inst(self.id, construct), [node]),
            None if data.op == Op::Return => self.graph.add(Node::Result(self.id), [node]),
            None => {}
        }
    }

    fn call(&mut self, inst: Inst, callee: FuncId) {
        let (data, node) = (&self.function[inst], Node::Inst(self.id, inst));
        self.graph.add(Node::Entered(callee), [node]);
        self.graph.add(node, (!data.results.is_empty()).then_some(Node::Result(callee)));
        let callee_function = &self.module.functions[callee];
        for ((index, &arg), &parameter) in (0..).zip(&data.args).zip(&callee_function[callee_function.body].params) {
            let definition = self.definition(arg);
            self.graph.add(Node::Parameter(callee, index), definition);
            if let Some(own) = self.contents(arg) {
                self.graph.add(own, [Node::Contents(callee, parameter)]);
                self.graph.add(Node::Contents(callee, parameter), [own]);
            }
        }
    }
}

impl Baseline {
    /// The state of each line of this module with code that can run, by file and line. `last` is what it was compared
    /// with. There are none after a campaign's brief search.
    pub fn line_states(&self, last: &Self) -> BTreeMap<(u16, u32), LineState> {
        let (Ok(program), false) = (&self.program, self.chosen.is_brief) else { return BTreeMap::new() };
        let runs: Vec<_> = self.trials.iter().filter_map(|trial| trial.run.as_deref().ok()).collect();
        let (mut roots, mut has_effects) = (Vec::new(), false);
        for (place, output) in &end_to_end([self, last]).outputs {
            match *place {
                _ if output.count.compared == 0 => {}
                Place::Store(Side::Before, writer) => {
                    roots.extend(program.copy_at(writer.step()).map(|copy| Node::Inst(copy.function, copy.inst)));
                }
                Place::Output { port, .. } => {
                    roots.extend(runs.first().and_then(|run| run.outputs.get(port)).map(|it| Node::Global(it.global)));
                }
                Place::Store(Side::After, _) => {}
                Place::Discard | Place::Count(_) | Place::Payload | Place::Effects | Place::Effect(..) => {
                    has_effects = true
                }
            }
        }
        let is_effect = |op: Op| {
            matches!(op, Op::Discard | Op::Kill | Op::SetMeshOutputCounts | Op::DispatchMesh)
                || crate::effects::name(op).is_some()
        };
        let data = |copy: &wavecheck_interp::engine::Copied| &self.module.functions[copy.function][copy.inst];
        let effects = program.copies.iter().filter(|copy| has_effects && is_effect(data(copy).op));
        roots.extend(effects.map(|copy| Node::Inst(copy.function, copy.inst)));
        let needed = Graph::of(&self.module).closure(roots);
        let is_anything_shared =
            self.module.globals.iter().any(|(id, it)| it.space == Space::Shared && needed.contains(&Node::Global(id)));
        let mut lines = BTreeMap::new();
        for copy in program.copies.iter().filter(|copy| data(copy).loc.line != 0 && data(copy).op != Op::Unreachable) {
            let is_needed = needed.contains(&Node::Inst(copy.function, copy.inst))
                || data(copy).op == Op::Barrier && is_anything_shared
                || data(copy).op == Op::Return && needed.contains(&Node::Entered(copy.function));
            let state = match runs.iter().any(|run| run.reached[copy.segment as usize]) {
                true if is_needed => LineState::Compared,
                true => LineState::Ran,
                false if self.facts(program).live[copy.segment as usize] => LineState::Unreached,
                false => continue,
            };
            let line = lines.entry((data(copy).loc.file, data(copy).loc.line)).or_insert(state);
            *line = state.max(*line);
        }
        lines
    }
}
