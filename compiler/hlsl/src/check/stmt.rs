//! Statements. Blocks dissolve here, since every variable has an id of its own.

use rustc_hash::FxHashSet;
use wavecheck_ir::Marks;

use super::Checker;
use super::scope::Entity;
use crate::Version;
use crate::ast::{self, Attributes, Condition, Decl, attribute};
use crate::error::{Pos, Res, bail};
use crate::hir::{Loop, Node, Section, Stmt, StmtKind, Storage};
use crate::types::{Scalar, Type};

type Out<'a> = Vec<Stmt<'a>>;

const BRANCH_HINTS: [(&str, Marks); 2] = [("branch", Marks::BRANCH), ("flatten", Marks::FLATTEN)];
const LOOP_HINTS: [(&str, Marks); 3] =
    [("unroll", Marks::UNROLL), ("loop", Marks::DONT_UNROLL), ("fastopt", Marks::DONT_UNROLL)];

fn hint(attributes: Attributes, hints: &[(&str, Marks)]) -> Marks {
    hints.iter().find(|hint| attribute(attributes, "", hint.0).is_some()).map_or(Marks::empty(), |hint| hint.1)
}

impl<'a> Checker<'a> {
    pub(super) fn block_of(&mut self, statements: &'a [ast::Stmt<'a>]) -> Res<&'a [Stmt<'a>]> {
        let mut out = Vec::with_capacity(statements.len());
        self.in_block(|this| statements.iter().try_for_each(|statement| this.statement(statement, &mut out)))?;
        Ok(self.slice(&out))
    }

    fn body(&mut self, body: &'a ast::Stmt<'a>) -> Res<&'a [Stmt<'a>]> {
        self.block_of(if let ast::StmtKind::Block(statements) = body.kind {
            statements
        } else {
            std::slice::from_ref(body)
        })
    }

    fn statement(&mut self, statement: &'a ast::Stmt<'a>, out: &mut Out<'a>) -> Res<()> {
        use ast::StmtKind as Syntax;
        let ast::Stmt { pos, attributes, .. } = *statement;
        let kind = match &statement.kind {
            Syntax::Decl(Decl::Variables(variables)) => return self.local_variables(variables, out),
            Syntax::Decl(decl) => return self.declaration(decl),
            Syntax::Block(statements) => return self.block_of(statements).map(|block| out.extend(block)),
            Syntax::Expr(expr) => StmtKind::Expr(self.expr(expr)?),
            Syntax::If(condition, then, otherwise) => self.in_block(|this| -> Res<_> {
                let (condition, then) = (this.test(condition, out)?, this.body(then)?);
                let otherwise = otherwise.map_or(Ok(&[][..]), |otherwise| this.body(otherwise))?;
                Ok(StmtKind::If { hints: hint(attributes, &BRANCH_HINTS), condition, then, otherwise })
            })?,
            Syntax::Switch(selector, body) => self.in_block(|this| this.switch(attributes, selector, body, out))?,
            Syntax::For { condition, .. }
                if !self.leaks_loop_variables() || condition.is_some_and(|test| test.declared.is_some()) =>
            {
                self.in_block(|this| this.loop_statement(statement, out))?
            }
            Syntax::For { .. } | Syntax::DoWhile(..) => self.loop_statement(statement, out)?,
            Syntax::Label(_) if self.here.can_break => {
                return Err(pos.unsupported("a label inside an `if` or a loop"));
            }
            Syntax::Label(_) => bail!(pos, "this label is not in a switch"),
            Syntax::Break if self.here.can_break => StmtKind::Break,
            Syntax::Break => bail!(pos, "`break` is not in a loop or switch"),
            Syntax::Continue => {
                *self.here.continued.as_mut().ok_or_else(|| pos.invalid("`continue` is not in a loop"))? = true;
                StmtKind::Continue
            }
            Syntax::Discard => StmtKind::Discard,
            Syntax::Return(value) => self.return_statement(pos, *value, out)?,
        };
        out.push(Stmt { pos, kind });
        Ok(())
    }

    fn local_variables(&mut self, variables: &ast::Variables<'a>, out: &mut Out<'a>) -> Res<()> {
        self.variables(variables, &mut |pos, id| out.push(Stmt { pos, kind: StmtKind::Declare(id) }))
    }

    fn condition(&mut self, condition: &Condition<'a>, out: &mut Out<'a>) -> Res<Node<'a>> {
        condition.declared.map_or(Ok(()), |variables| self.local_variables(variables, out))?;
        self.expr(condition.test)
    }

    fn test(&mut self, condition: &Condition<'a>, out: &mut Out<'a>) -> Res<Node<'a>> {
        let value = self.condition(condition, out)?;
        self.truth(value)
    }

    fn return_statement(&mut self, pos: Pos, value: Option<&ast::Expr<'a>>, out: &mut Out<'a>) -> Res<StmtKind<'a>> {
        let result = self.here.function.map_or(Type::Void, |id| self.program.functions[id].result.ty);
        match (value, result) {
            (None, Type::Void) => {}
            (None, _) => bail!(pos, "this function must return a `{}`", self.show(result)),
            (Some(value), Type::Void) => match self.expr(value)? {
                value if value.ty == Type::Void => out.push(Stmt { pos, kind: StmtKind::Expr(value) }),
                _ => bail!(pos, "a `void` function cannot return a value"),
            },
            (Some(value), _) => return Ok(StmtKind::Return(Some(self.initialiser(value, result)?))),
        }
        Ok(StmtKind::Return(None))
    }

    /// Before HLSL 2021, the variable of a `for` lives on after the loop.
    pub(super) fn leaks_loop_variables(&self) -> bool {
        self.options.version < Version::V2021
    }

    /// Where loop variables leak, declaring one again is allowed and hides the first.
    pub(super) fn redeclare_loop_variable(&mut self, name: &'a str) {
        if let Some(Entity::Variable(id)) = self.own(self.here.scope, name)
            && self.program.variables[id].storage == Storage::Local
        {
            self.names.remove(&(self.here.scope, name));
        }
    }

    fn loop_statement(&mut self, statement: &'a ast::Stmt<'a>, out: &mut Out<'a>) -> Res<StmtKind<'a>> {
        let count = attribute(statement.attributes, "", "unroll").and_then(|unroll| unroll.args.first());
        let unroll_count = count.map(|count| self.constant_u32(count)).transpose()?.filter(|&count| count > 0);
        let (mut prelude, mut test_before, mut step_node, mut test_after) = (Vec::new(), None, None, None);
        let body = match statement.kind {
            ast::StmtKind::For { init, condition, step, body } => {
                init.map_or(Ok(()), |init| self.statement(init, out))?;
                test_before = condition.map(|condition| self.test(&condition, &mut prelude)).transpose()?;
                step_node = step.map(|step| self.expr(step)).transpose()?;
                body
            }
            ast::StmtKind::DoWhile(body, test) => {
                test_after = Some(self.test(&Condition { declared: None, test }, out)?);
                body
            }
            _ => statement,
        };
        let outer = (self.here.can_break, self.here.continued);
        (self.here.can_break, self.here.continued) = (true, Some(false));
        let body = self.body(body)?;
        let has_continue = self.here.continued == Some(true);
        (self.here.can_break, self.here.continued) = outer;
        let (hints, prelude) = (hint(statement.attributes, &LOOP_HINTS), self.slice(&prelude));
        Ok(StmtKind::Loop(self.arena.alloc(Loop {
            hints,
            unroll_count,
            prelude,
            test_before,
            body,
            has_continue,
            step: step_node,
            test_after,
        })))
    }

    fn switch(
        &mut self,
        attributes: Attributes<'a>,
        selector: &Condition<'a>,
        mut body: &'a [ast::Stmt<'a>],
        out: &mut Out<'a>,
    ) -> Res<StmtKind<'a>> {
        let selector = self.condition(selector, out)?;
        let scalar = match selector.ty.numeric() {
            Some((scalar, shape)) if shape.count() == 1 && scalar.is_int() => scalar.concrete(),
            Some((_, shape)) if shape.count() == 1 => Scalar::I32,
            _ => bail!(selector.pos, "cannot switch on a `{}`", self.show(selector.ty)),
        };
        let selector = self.convert(selector, scalar.into())?;
        let could_break = std::mem::replace(&mut self.here.can_break, true);
        let is_label = |statement: &ast::Stmt| matches!(statement.kind, ast::StmtKind::Label(_));
        let (mut sections, mut seen) = (Vec::new(), FxHashSet::default());
        while !body.is_empty() {
            let (mut labels, mut statements) = (Vec::new(), Vec::new());
            while let [ast::Stmt { pos, kind: ast::StmtKind::Label(value), .. }, rest @ ..] = body {
                let label =
                    value.map(|value| self.constant_value(value)).transpose()?.map(|value| value.convert(scalar));
                if !seen.insert(label) {
                    bail!(pos, "this label is already in the switch");
                }
                labels.push(label);
                body = rest;
            }
            let (section, rest) = body.split_at(body.iter().position(is_label).unwrap_or(body.len()));
            section.iter().try_for_each(|statement| self.statement(statement, &mut statements))?;
            sections.push(Section { labels: self.slice(&labels), body: self.slice(&statements) });
            body = rest;
        }
        self.here.can_break = could_break;
        Ok(StmtKind::Switch { hints: hint(attributes, &BRANCH_HINTS), selector, sections: self.slice(&sections) })
    }
}
