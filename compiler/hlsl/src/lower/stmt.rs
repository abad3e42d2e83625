//! Statements. `break` and `continue` are exits from the loop, the switch, or a scope around the loop's body.

use wavecheck_ir::{Imm, Inst, Marks, Op, Props};

use super::Lowerer;
use super::globals::variable_marks;
use super::place::Place;
use crate::hir::{Loop, Node, Section, Stmt, StmtKind, Storage, VarId};
use crate::limits;

/// Whether control can reach the end of a block, as far as its last statement shows.
fn falls_through(block: &[Stmt]) -> bool {
    block.iter().all(|statement| match statement.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => false,
        StmtKind::If { then, otherwise, .. } => falls_through(then) || falls_through(otherwise),
        _ => true,
    })
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn block(&mut self, statements: &'a [Stmt<'a>]) {
        for statement in statements {
            if self.b.is_terminated() || self.has_failed() {
                return;
            }
            self.statement(statement);
        }
    }

    /// Ends the current region by leaving `construct`, unless it has ended already.
    pub(super) fn leave(&mut self, construct: Option<Inst>) {
        if let Some(construct) = construct.filter(|_| !self.b.is_terminated()) {
            self.b.exit(construct, &[]);
        }
    }

    /// A region of `construct` that runs a block and then leaves `next`.
    fn arm(&mut self, construct: Inst, region: usize, block: &'a [Stmt<'a>], next: Inst) {
        let pos = self.pos;
        self.within(construct, region, |this| {
            this.block(block);
            this.leave(Some(next));
        });
        // What follows may run when the block does not, so it is on none of the block's lines.
        self.at(pos);
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        self.at(statement.pos);
        match statement.kind {
            StmtKind::Declare(id) => self.declare(id),
            StmtKind::Expr(expr) => self.effects(expr),
            StmtKind::If { hints, condition, then, otherwise } => {
                let condition = self.expr(condition);
                self.at(statement.pos);
                let choice = self.marked(hints, |this| this.b.if_else(condition, &[]));
                self.arm(choice, 0, then, choice);
                self.arm(choice, 1, otherwise, choice);
            }
            StmtKind::Switch { hints, selector, sections } => self.switch(hints, selector, sections),
            StmtKind::Loop(body) => self.repeat(body),
            StmtKind::Break => self.leave(self.break_to),
            StmtKind::Continue => self.leave(self.continue_to),
            StmtKind::Discard => self.discard(),
            StmtKind::Return(value) => {
                let value = value.map(|value| self.expr(value));
                self.at(statement.pos);
                self.marked(self.result_marks, |this| this.b.ret(value.as_slice()));
            }
        }
    }

    /// For Vulkan before 1.3, DXC ends the thread. Otherwise it turns into a helper.
    pub(super) fn discard(&mut self) {
        let options = self.unit.options;
        let has_extension =
            options.values("fspv-extension=").any(|words| words[0] == "SPV_EXT_demote_to_helper_invocation");
        let kills = options.spirv && options.vulkan_minor() < 3 && !has_extension;
        self.b.effect(if kills { Op::Kill } else { Op::Discard }, Imm::None, &[]);
    }

    pub(super) fn new_local(&mut self, id: VarId) -> Place<'a> {
        let variable = &self.program.variables[id];
        let ty = self.ir_type(variable.ty.ty);
        let place = Place::Pointer(self.marked(variable_marks(variable), |this| this.b.var(ty)));
        self.locals.insert(id, place);
        place
    }

    fn declare(&mut self, id: VarId) {
        let variable = &self.program.variables[id];
        match variable.storage {
            Storage::LocalStatic => return self.local_static(id),
            Storage::Local if variable.ty.ty != crate::types::Type::String => {}
            _ => return,
        }
        let place = self.locals.get(&id).copied().unwrap_or_else(|| self.new_local(id));
        if let Some(init) = variable.init {
            let (value, is_non_uniform) = self.tracking_uniformity(init);
            self.unit.non_uniform.extend(is_non_uniform.then_some(id));
            let is_from_heap = self.b.func.def_inst(value).is_some_and(|made| self.b.func[made].op == Op::HeapHandle);
            if is_from_heap && variable.ty.mods.contains(crate::ast::Mods::COHERENT) {
                self.b.mark(value, wavecheck_ir::Marks::COHERENT);
            }
            self.at(variable.pos);
            self.initialise(place, init.ty, value);
        } else {
            self.start_queries(place, variable.ty.ty);
        }
    }

    /// Leaves `the_loop` unless the test holds.
    fn test(&mut self, the_loop: Inst, test: Option<Node<'a>>) {
        let Some(test) = test.filter(|test| !test.as_value().is_some_and(|value| value.is_true())) else { return };
        let condition = self.expr(test);
        let choice = self.b.if_else(condition, &[]);
        self.arm(choice, 0, &[], choice);
        self.arm(choice, 1, &[], the_loop);
    }

    fn repeat(&mut self, parts: &'a Loop<'a>) {
        let (pos, count) = (self.pos, parts.unroll_count.map_or(Imm::None, Imm::Index));
        let the_loop = self.marked(parts.hints, |this| this.b.construct_inst(Op::Loop, count, &[], 1, &[]));
        let outer = (self.break_to.replace(the_loop), self.continue_to);
        self.within(the_loop, 0, |this| {
            this.block(parts.prelude);
            this.test(the_loop, parts.test_before);
            if parts.has_continue {
                let body = this.b.scope(&[]);
                this.continue_to = Some(body);
                this.arm(body, 0, parts.body, body);
            } else {
                this.block(parts.body);
            }
            if !this.b.is_terminated() {
                parts.step.into_iter().for_each(|step| this.effects(step));
                this.test(the_loop, parts.test_after);
                this.at(pos);
                this.b.repeat(the_loop, &[]);
            }
        });
        (self.break_to, self.continue_to) = outer;
    }

    /// A section that another falls into stands after a scope around the switch, and both exit that scope to reach it.
    fn switch(&mut self, hints: Marks, selector: Node<'a>, sections: &'a [Section<'a>]) {
        let (pos, selector) = (self.pos, self.expr(selector));
        self.at(pos);
        // A variable is in scope in later sections too.
        for statement in sections.iter().flat_map(|section| section.body) {
            match statement.kind {
                StmtKind::Declare(id) if self.program.variables[id].storage == Storage::Local => {
                    self.new_local(id);
                }
                _ => {}
            }
        }
        let sections = &sections[sections.iter().take_while(|section| section.labels.is_empty()).count()..];
        let joins: Vec<usize> = (1..sections.len()).filter(|&at| falls_through(sections[at - 1].body)).collect();
        self.fall_throughs += joins.len();
        if let Err(problem) =
            pos.within(self.fall_throughs, limits::FALL_THROUGHS, "the number of cases that fall through")
        {
            return self.fail(problem);
        }
        let (outer_region, outer_break) = (self.b.region, self.break_to);
        let whole = (!joins.is_empty()).then(|| self.open_scope());
        let mut labels = vec![None; sections.len() + 1];
        let mut after = Vec::new();
        for &at in joins.iter().rev() {
            after.push((at, self.b.region));
            labels[at] = Some(self.open_scope());
        }
        let (switch, regions) = self.switch_inst(hints, selector, sections);
        let end = whole.unwrap_or(switch);
        self.break_to = Some(end);
        for (at, section) in sections.iter().enumerate() {
            let region = self.b.func[switch].regions[regions[at]];
            let inside = std::mem::replace(&mut self.b.region, region);
            if let Some(label) = labels[at] {
                self.leave(Some(label));
                self.b.region = after.pop().map_or(region, |(_, region)| region);
            }
            self.section(section, labels[at].is_some() || section.labels.len() > 1);
            self.leave(labels[at + 1].or(Some(end)));
            self.b.region = inside;
        }
        if self.b.func[switch].regions.len() > sections.len() {
            self.arm(switch, sections.len(), &[], end);
        }
        self.leave(whole);
        (self.b.region, self.break_to) = (outer_region, outer_break);
        self.fall_throughs -= joins.len();
    }

    fn open_scope(&mut self) -> Inst {
        let scope = self.b.scope(&[]);
        self.b.region = self.b.func[scope].regions[0];
        scope
    }

    /// The switch, and the number of each section's region. The default's must be the last.
    fn switch_inst(&mut self, hints: Marks, selector: wavecheck_ir::Value, sections: &[Section]) -> (Inst, Vec<usize>) {
        let default = sections.iter().position(|section| section.labels.contains(&None));
        let count = sections.len() + usize::from(default.is_none());
        let region = |at: usize| {
            if Some(at) == default { count - 1 } else { at - usize::from(default.is_some_and(|default| at > default)) }
        };
        let regions: Vec<usize> = (0..sections.len()).map(region).collect();
        let cases = sections.iter().zip(&regions).flat_map(|(section, &region)| {
            section.labels.iter().flatten().map(move |label| (label.bits(), region as u32))
        });
        let cases = Imm::Cases(cases.collect());
        (self.marked(hints, |this| this.b.construct_inst(Op::Switch, cases, &[selector], count, &[])), regions)
    }

    /// Where lanes reach a section by different labels, other compilers need not bring them together.
    fn section(&mut self, section: &Section<'a>, is_loose: bool) {
        let start = self.b.func[self.b.region].insts.len();
        self.block(section.body);
        let mut unseen = if is_loose { self.b.func[self.b.region].insts[start..].to_vec() } else { Vec::new() };
        while let Some(inst) = unseen.pop() {
            if self.b.func[inst].op.has(Props::CONVERGENT) {
                self.b.func[inst].marks |= Marks::LOOSE;
            }
            unseen.extend(self.b.func[inst].regions.iter().flat_map(|&region| &self.b.func[region].insts));
        }
    }
}
