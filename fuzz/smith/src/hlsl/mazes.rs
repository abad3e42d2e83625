//! Stretches of nothing but control flow: constructs inside each other in any order, with exits at any depth.
//!
//! Their statements are the least that shows which way each thread went, so that a small program can nest deeply.

use super::branches::{ANCHORS, Frame};
use super::statements::Statement;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Access, Grade, Var};
use super::{Effects, Generator};

const MAX_NESTING: usize = 7;

type Arm<'a, G> = &'a dyn Fn(&mut G);

const STEPS: &[(u32, Statement)] = &[
    (10, |g| g.footprint()),
    (8, |g| g.carry()),
    (10, |g| g.way_out()),
    (3, |g| g.attempt(ANCHORS, |g, write| write(g))),
    (2, |g| g.assign_where(|var| var.ty.num().is_none())),
];

const CONSTRUCTS: &[(u32, Statement)] = &[
    (6, |g| g.branch()),
    (4, |g| g.switch()),
    (3, |g| g.counted_loop()),
    (4, |g| g.open_loop()),
    (4, |g| g.loop_with_inner_limit()),
];

impl Generator<'_, '_> {
    pub(super) fn maze(&mut self) -> Option<()> {
        self.perform(Effects::VARYING)?;
        for _ in 0..self.choose.between(1, 3) {
            let any = self.any_scalar().by(self.short_width());
            let (ty, name) = (self.choose.pick(&[BOOL, BOOL, UINT, any]), self.fresh("v"));
            let value = if self.choose.percent(70) { self.constant(ty) } else { self.storable(ty, Grade::Exact, 0) };
            self.declare(Var::mutable(&name, ty), &value.text);
            self.carried.push(name);
        }
        let outer = std::mem::replace(&mut self.body.budget, self.choose.between(3, 9));
        while self.body.budget > 0 && !self.choose.is_exhausted() {
            self.statement(true);
        }
        self.body.budget = outer.saturating_sub(2);
        for name in std::mem::take(&mut self.carried) {
            self.vars.iter_mut().filter(|var| var.name == name).for_each(|var| var.unread = true);
        }
        Some(())
    }

    /// One statement of a maze.
    pub(super) fn passage(&mut self, may_nest: bool) {
        let nests = may_nest && self.depth < MAX_NESTING && self.body.budget > 0;
        let table = if nests && self.choose.percent(if self.body.frames.is_empty() { 85 } else { 50 }) {
            CONSTRUCTS
        } else {
            STEPS
        };
        self.attempt(table, |g, write| write(g)).or_else(|| self.footprint());
    }

    pub(super) fn footprint(&mut self) -> Option<()> {
        let mark = Expr::number(Scalar::U32, self.choose.between(1, 99).into());
        let value = self.choose.percent(40).then(|| self.carried_value()).flatten();
        self.mix(value.unwrap_or(mark));
        Some(())
    }

    fn carried_value(&mut self) -> Option<Expr> {
        let name = self.choose.any(&self.carried)?;
        let at = self.pick_var(Access::Read, |var| var.name == name)?;
        self.vars[at].as_expr()
    }

    /// Gives one of the maze's variables a constant, the value of another, or any.
    pub(super) fn carry(&mut self) -> Option<()> {
        let target = self.carried_value()?;
        let value = match self.choose.below(4) {
            0 => self.carried_value().map(|other| self.convert(other, target.ty))?,
            1 => self.expr(target.ty, 1),
            _ => self.constant(target.ty),
        };
        let value = self.settle(value);
        self.line(format!("{target} = {value};"));
        Some(())
    }

    /// In a maze, a test of what an exit carried, or of a bit that differs by thread and by trip.
    pub(super) fn signpost(&mut self) -> Option<Expr> {
        let carried = self.carried_value()?;
        let test = match self.choose.percent(35) {
            true if carried.ty == BOOL => carried,
            true => {
                let (part, constant) = (self.resize(carried.clone(), 1), self.constant(carried.ty.scalar.by(1)));
                Expr::loose(format!("{} == {}", part.operand(), constant.operand()), BOOL)
            }
            false => Expr::loose(format!("({} & {}u) != 0u", self.body.checksum, 1 << self.choose.below(4)), BOOL),
        };
        Some(if self.choose.percent(35) { test.not() } else { test })
    }

    /// A branch that one arm leaves by a jump, or both do.
    fn way_out(&mut self) -> Option<()> {
        let test = self.signpost()?;
        let leave = |g: &mut Self| _ = (0..3).find_map(|_| g.jump()).or_else(|| g.footprint());
        let stay = |g: &mut Self| _ = g.footprint();
        let arms: [Option<Arm<Self>>; 2] = match self.choose.below(8) {
            0 | 1 => [Some(&stay), Some(&leave)],
            2 => [Some(&leave), Some(&stay)],
            3 if self.depth > 2 => [Some(&leave), Some(&leave)],
            _ => [Some(&leave), None],
        };
        self.when(&test, false, arms[0]?);
        arms[1].into_iter().for_each(|arm| self.otherwise(false, arm));
        Some(())
    }

    /// A loop whose limit is tested in mid-course, by either arm of a branch, after other ways out.
    fn loop_with_inner_limit(&mut self) -> Option<()> {
        let (trips, n) = (self.trips()?, self.fresh("n"));
        self.line(format!("uint {n} = 0u;"));
        self.vars.push(Var { max: Some(trips), unread: self.choose.percent(50), ..Var::new(&n, UINT) });
        self.looping("for (;;)".into(), false, trips, |g| {
            // A `continue` from here would skip the limit.
            if let Some(test) = g.choose.percent(50).then(|| g.signpost()).flatten() {
                g.when(&test, false, |g| g.line("break;"));
            }
            g.inside(Frame::Fence, |g| g.block(1));
            let leave = |g: &mut Self| {
                g.choose.percent(50).then(|| g.carry());
                g.line("break;");
            };
            if g.choose.percent(50) {
                g.when(&Expr::loose(format!("++{n} >= {trips}u"), BOOL), false, leave);
            } else {
                g.when(&Expr::loose(format!("++{n} < {trips}u"), BOOL), false, |g| g.block(1));
                g.otherwise(false, leave);
            }
            g.choose.percent(70).then(|| g.block(2));
        });
        Some(())
    }
}
