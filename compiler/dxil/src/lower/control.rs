//! Builds a function's tree of regions from its blocks, nested as `cfg` has placed them.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Args, Imm, Inst, MAX_NESTING, Marks, Op, Props, Region, Scalar, Type, Value};

use super::Body;
use crate::cfg::{Graph, Node};
use crate::error::Result;
use crate::llvm::{self, Name, Operand, Terminator};

#[derive(Clone, Copy)]
struct Place {
    region: Region,
    depth: usize,
}

/// How control reaches a block.
#[derive(Clone, Default)]
struct Arrival {
    place: Option<Place>,
    /// The values of its phis on entry.
    values: Args,
    /// The construct to leave for it, unless it is inline.
    label: Option<Inst>,
    /// The loop that it heads.
    the_loop: Option<Inst>,
}

/// Blocks are visited in reverse postorder, so that each finds its place made by one that dominates it.
struct Nesting<'a, 'f, 'g> {
    body: Body<'a, 'f>,
    graph: &'g Graph<'a>,
    arrivals: Vec<Arrival>,
    depth: usize,
}

impl<'a> Body<'a, '_> {
    pub(super) fn lower(self, function: &'a llvm::Function<'a>) -> Result<()> {
        let graph = Graph::new(&function.blocks)?;
        let mut arrivals = vec![Arrival::default(); graph.nodes.len()];
        arrivals[0].place = Some(Place { region: self.b.region, depth: 0 });
        let mut nesting = Nesting { body: self, graph: &graph, arrivals, depth: 0 };
        (0..graph.nodes.len()).try_for_each(|index| nesting.block(index))
    }
}

impl<'a> Nesting<'a, '_, '_> {
    fn here(&self) -> Place {
        Place { region: self.body.b.region, depth: self.depth }
    }

    fn go_to(&mut self, place: Place) {
        (self.body.b.region, self.depth) = (place.region, place.depth);
    }

    /// Moves into a region of a construct that stands at `outside`.
    fn enter(&mut self, outside: Place, construct: Inst, region: usize) -> Result<()> {
        if outside.depth >= MAX_NESTING {
            return Err(self.body.error(format!("control flow may nest at most {MAX_NESTING} deep")));
        }
        self.go_to(Place { region: self.body.b.func[construct].regions[region], depth: outside.depth + 1 });
        Ok(())
    }

    fn block(&mut self, index: usize) -> Result<()> {
        let node = &self.graph.nodes[index];
        let Arrival { place, mut values, .. } = self.arrivals[index].clone();
        self.go_to(place.ok_or_else(|| node.block.end.at.error("this block has no place in the function"))?);
        if !node.latches.is_empty() {
            values = self.open_loop(index, &values)?;
        }
        for (phi, &value) in node.block.phis.iter().zip(&values) {
            self.body.begin(phi);
            self.body.define(phi.result, value.into())?;
        }
        let first = self.body.b.func[self.body.b.region].insts.len();
        node.block.body.iter().try_for_each(|instruction| self.body.instruction(instruction))?;
        let function = &*self.body.b.func;
        let is_convergent = |&inst: &Inst| function[inst].props().contains(Props::CONVERGENT);
        self.body.unit.inferred_reconvergence |=
            node.is_ambiguous && function[self.body.b.region].insts[first..].iter().any(is_convergent);
        self.terminator(index)
    }

    /// Opens a construct that the first of `followers` comes after, inside a scope for each of the others.
    fn open(&mut self, followers: &[usize], op: Op, imm: Imm, args: &[Value], regions: usize) -> Result<Inst> {
        for &follower in followers.iter().skip(1).rev() {
            let (outside, scope) = (self.here(), self.body.b.scope(&[]));
            self.follow(scope, follower)?;
            self.enter(outside, scope, 0)?;
        }
        let construct = self.body.b.construct_inst(op, imm, args, regions, &[]);
        followers.first().map_or(Ok(()), |&follower| self.follow(construct, follower)).map(|()| construct)
    }

    /// Puts a block after the construct just built, whose results are its phis.
    fn follow(&mut self, construct: Inst, follower: usize) -> Result<()> {
        let types = self.phi_types(follower)?;
        let values = types.into_iter().map(|ty| self.body.b.func.add_result(construct, ty)).collect();
        self.arrivals[follower] = Arrival { place: Some(self.here()), values, label: Some(construct), the_loop: None };
        Ok(())
    }

    fn phi_types(&mut self, block: usize) -> Result<Vec<Type>> {
        self.graph.nodes[block].block.phis.iter().map(|phi| self.body.ty(&phi.what.ty)).collect()
    }

    /// Moves into the loop that a block heads, and gives its parameters.
    fn open_loop(&mut self, header: usize, initial: &[Value]) -> Result<Args> {
        let node = &self.graph.nodes[header];
        self.body.begin(&node.block.end);
        let (marks, count) = self.loop_hints(node);
        let the_loop = self.open(&node.exits, Op::Loop, count.map_or(Imm::None, Imm::Index), initial, 1)?;
        self.body.b.func[the_loop].marks = marks;
        if node.exits.is_empty() {
            self.body.b.unreachable();
        }
        self.arrivals[header].the_loop = Some(the_loop);
        self.enter(self.here(), the_loop, 0)?;
        Ok(self.body.b.func[self.body.b.region].params.clone())
    }

    fn loop_hints(&self, header: &Node<'a>) -> (Marks, Option<u32>) {
        let ids = header.latches.iter().filter_map(|&latch| self.graph.nodes[latch].block.end.attachment("llvm.loop"));
        let mut hints = ids.flat_map(|id| self.body.unit.source.node(Name::Number(id)).items());
        let found = hints.find_map(|hint| match hint.get(0).text()?.strip_prefix("llvm.loop.unroll.")? {
            "disable" => Some((Marks::DONT_UNROLL, None)),
            "full" | "count" => Some((Marks::UNROLL, hint.get(1).int())),
            _ => None,
        });
        found.unwrap_or_default()
    }

    fn branch_hints(&self, node: &Node<'a>) -> Marks {
        let Some(id) = node.block.end.attachment("dx.controlflow.hints") else { return Marks::empty() };
        let hints = self.body.unit.source.node(Name::Number(id)).items().filter_map(|hint| match hint.int()? {
            1 => Some(Marks::BRANCH),
            2 => Some(Marks::FLATTEN),
            _ => None,
        });
        hints.last().unwrap_or_default()
    }

    fn terminator(&mut self, index: usize) -> Result<()> {
        let node = &self.graph.nodes[index];
        self.body.begin(&node.block.end);
        match (&node.block.end.what, &*node.successors) {
            (_, &[only]) => self.edge(index, only),
            (Terminator::Branch(condition, _), arms) => {
                let condition = self.body.value(condition)?;
                self.fork(index, Op::If, Imm::None, condition, arms)
            }
            (Terminator::Switch { selector, default, cases }, _) => self.switch(index, selector, *default, cases),
            (Terminator::Return(result), _) => {
                let results = result.iter().zip(self.body.b.func.result_types.clone());
                let results: Args =
                    results.map(|(result, ty)| self.body.value_as(result, ty)).collect::<Result<_>>()?;
                self.body.b.ret(&results);
                Ok(())
            }
            (Terminator::Unreachable | Terminator::Jump(_), _) => {
                self.body.b.unreachable();
                Ok(())
            }
        }
    }

    fn switch(
        &mut self,
        index: usize,
        on: &'a Operand<'a>,
        default: Name<'a>,
        cases: &[(u64, Name<'a>)],
    ) -> Result<()> {
        let mut selector = self.body.value(on)?;
        let mut mask = self.body.b.ty(selector).scalar().map_or(0, Scalar::mask);
        if self.body.is_relaxed(&on.ty) {
            (selector, mask) = (self.body.extended(selector, false), Scalar::I16.mask());
        } else if self.body.b.ty(selector) == Type::BOOL {
            selector = self.body.b.convert(Op::ZExt, selector, Scalar::I32);
        }
        let default = self.graph.by_name[&default];
        let others = self.graph.nodes[index].successors.iter().copied().filter(|&target| target != default);
        let arms: Vec<usize> = others.chain([default]).collect();
        let arm_of: FxHashMap<usize, u32> = arms.iter().copied().zip(0..).collect();
        let cases = cases.iter().map(|(bits, target)| (bits & mask, arm_of[&self.graph.by_name[target]]));
        self.fork(index, Op::Switch, Imm::Cases(cases.collect()), selector, &arms)
    }

    /// An `if` or `switch` with one region for each of the blocks in `arms`.
    fn fork(&mut self, index: usize, op: Op, imm: Imm, selector: Value, arms: &[usize]) -> Result<()> {
        let nodes = &self.graph.nodes;
        let construct = self.open(&nodes[index].joins, op, imm, &[selector], arms.len())?;
        self.body.b.func[construct].marks = self.branch_hints(&nodes[index]);
        let outside = self.here();
        // With nothing to rejoin, the longest arm goes after the construct, so that early exits do not pile up.
        let inline = arms.iter().copied().filter(|&arm| arm > index && nodes[arm].is_inline);
        let after = inline.max_by_key(|&arm| nodes[arm].weight).filter(|_| nodes[index].joins.is_empty());
        match after {
            Some(arm) => self.edge(index, arm)?,
            None if nodes[index].joins.is_empty() => _ = self.body.b.unreachable(),
            None => {}
        }
        for (region, &arm) in arms.iter().enumerate() {
            self.enter(outside, construct, region)?;
            if Some(arm) == after { _ = self.body.b.exit(construct, &[]) } else { self.edge(index, arm)? }
        }
        Ok(())
    }

    /// Goes from one block to another, with the values for its phis.
    fn edge(&mut self, from: usize, to: usize) -> Result<()> {
        let name = self.graph.nodes[from].block.name;
        let mut values = Args::new();
        for (phi, ty) in self.graph.nodes[to].block.phis.iter().zip(self.phi_types(to)?) {
            let operand = phi.what.incoming.get(&name);
            let operand = operand.ok_or_else(|| phi.at.error(format!("this phi has no value for block {name}")))?;
            values.push(self.body.value_as(operand, ty)?);
        }
        match self.arrivals[to] {
            Arrival { the_loop: Some(the_loop), .. } => _ = self.body.b.repeat(the_loop, &values),
            Arrival { label: Some(label), .. } => _ = self.body.b.exit(label, &values),
            _ => self.arrivals[to] = Arrival { place: Some(self.here()), values, ..Arrival::default() },
        }
        Ok(())
    }
}
