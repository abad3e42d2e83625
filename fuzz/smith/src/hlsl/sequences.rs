//! Runs of statements that come back to one place, or do one thing again, after something that may have changed it.
//!
//! Whether two accesses may be merged, moved or dropped depends on what stands between them. Statements that are
//! drawn one by one seldom meet in the same word of memory.

use std::rc::Rc;

use super::branches::{ANCHORS, Frame};
use super::statements::Statement;
use super::types::{Scalar, Type, UINT};
use super::value::Expr;
use super::variables::{Access, Focus, Grade, Home, Place, Var};
use super::{Effects, Generator};
use crate::Features;

const ACCESSES: &[(u32, Statement)] =
    &[(8, |g| g.observe_any()), (8, |g| g.assign_where(|_| true)), (3, |g| g.update()), (2, |g| g.declare_load())];

/// What may change memory, who can see it, or which lanes are active.
const DISTURBANCES: &[(u32, Statement)] = &[
    (4, |g| g.assign_where(|_| true)),
    (4, |g| g.atomic()),
    (4, |g| g.call_statement()),
    (1, |g| g.barrier()),
    (5, |g| g.exchange()),
    (8, |g| g.discard()),
    (3, |g| g.branch()),
    (2, |g| g.counted_loop()),
];

impl Generator<'_, '_> {
    /// Accesses that favour one element of memory, with a disturbance between each and the next.
    pub(super) fn revisit(&mut self) -> Option<()> {
        let in_memory = |var: &Var| var.home != Home::Local || var.ty.num().is_none();
        let owned = self.choose.percent(50);
        let suits = |var: &Var| if owned { matches!(var.home, Home::Owned { .. }) } else { in_memory(var) };
        let at = self.pick_var(Access::Write, |var| suits(var) && !var.uniform && !var.is_checksum())?;
        let (root, effects) = self.tracking(|g| g.root(at, Access::Write, 1));
        let outer = self.focus.replace(Focus { root, effects });
        self.attempt(ACCESSES, |g, write| write(g));
        for _ in 0..self.choose.pick(&[1, 1, 2]) {
            self.body.budget = self.body.budget.saturating_sub(1);
            self.attempt(DISTURBANCES, |g, write| write(g));
            self.attempt(ACCESSES, |g, write| write(g));
        }
        self.focus = outer;
        Some(())
    }

    /// The same statements twice, the second time perhaps for fewer lanes.
    pub(super) fn echo(&mut self) -> Option<()> {
        // A return in between would leave the second copy without the threads that the first could count on.
        self.inside(Frame::Fence, |g| {
            let cost = g.body.cost;
            let (text, effects) = g.tracking(|g| {
                g.captured(|g| {
                    if g.choose.percent(50).then(|| g.attempt(ANCHORS, |g, write| write(g))).flatten().is_none() {
                        g.statement(false);
                    }
                })
            });
            g.body.cost += g.body.cost - cost;
            g.braces("", |g| g.out += &text);
            if g.choose.percent(70) {
                g.attempt(DISTURBANCES, |g, write| write(g));
            }
            let (condition, uniform) = g.branch_condition();
            if g.choose.percent(40) && g.flow(uniform, |g| g.allows(effects)) {
                g.when(&condition, uniform, |g| g.out += &text);
            } else {
                g.braces("", |g| g.out += &text);
            }
        });
        Some(())
    }

    /// Two accesses to the very same word, with something between them that decides whether they may be merged.
    pub(super) fn interleave(&mut self) -> Option<()> {
        let at = self.pick_var(Access::Write, |var| matches!(var.home, Home::Owned { .. }))?;
        let root = self.new_root(at, Access::Write, 0);
        let (path, ty) = self.choose.pick(&root.ty.leaves());
        let word = Place { text: root.text + &path, ty: ty.into(), var: at };
        let access = |g: &mut Self| g.read_or_write(&word);
        access(self);
        let done = match self.choose.below(8) {
            0..=3 => self.by_neighbour(&word),
            4 => self.atomic_on(&word),
            5 => {
                let (condition, uniform) = self.branch_condition();
                self.when(&condition, uniform, |g| g.jump().unwrap_or_else(|| access(g)));
                Some(())
            }
            _ => None,
        };
        if done.is_none() {
            let text = self.new_root(at, Access::Write, 0).text + &path;
            self.read_or_write(&Place { text, ..word.clone() });
        }
        access(self);
        Some(())
    }

    fn read_or_write(&mut self, word: &Place) {
        if self.choose.percent(50) {
            self.fill(&word.text, &word.ty, self.vars[word.var].grade);
        } else {
            self.observe_place(word);
        }
    }

    /// A copy of an array, with reads of the copy and writes to the original in some order. Run-time indices keep both
    /// in memory.
    pub(super) fn snapshot(&mut self) -> Option<()> {
        let (len, element) = (self.choose.between(2, 3), Some(self.any_scalar()).filter(|it| it.wraps())?.by(1));
        let [read_at, written_at] = [self.lane_number(len)?, self.lane_number(len)?];
        let ty = Type::Array(Rc::new(element.into()), len);
        let [original, mut copy] = ["v"; 2].map(|prefix| self.fresh(prefix));
        let read = |g: &mut Self, array: &str| g.mix(Expr::atom(format!("{array}[{read_at}]"), element));
        let write = |g: &mut Self| {
            let step = g.choose.between(1, 99);
            g.line(format!("{original}[{written_at}] ^= {};", Expr::number(element.scalar, step.into())));
        };
        let declare = |g: &mut Self| {
            let parts = g.initialiser(&ty, Grade::Exact, 0);
            g.declare(Var::mutable(&original, ty.clone()), &parts);
            write(g);
        };
        if self.choose.percent(30) {
            let flag = self.declare_known("c", |g| g.splitting_condition().0).as_expr()?;
            self.line(format!("{};", ty.declare(&copy)));
            self.when(&flag, false, |g| {
                declare(g);
                g.line(format!("{copy} = {original};"));
            });
            self.when(&flag, false, |g| read(g, &copy));
            return Some(());
        }
        declare(self);
        self.line(format!("{} = {original};", ty.declare(&copy)));
        if self.choose.percent(25) {
            let first = std::mem::replace(&mut copy, self.fresh("v"));
            self.line(format!("{} = {first};", ty.declare(&copy)));
        }
        let writes_first = self.choose.percent(40);
        let both = |g: &mut Self| {
            writes_first.then(|| write(g));
            read(g, &copy);
            (!writes_first).then(|| write(g));
        };
        self.choose.percent(50).then(|| self.short_loop(both)).flatten().unwrap_or_else(|| both(self));
        Some(())
    }

    /// A vector that is given its components one by one.
    pub(super) fn by_component(&mut self) -> Option<()> {
        let is_rounded = self.sometimes(Features::ROUNDING, 70);
        let (scalar, grade) =
            if is_rounded { (Scalar::F32, Grade::Rounded) } else { (self.any_scalar(), Grade::Exact) };
        let (ty, name) = (scalar.by(self.choose.between(2, 4)), self.fresh("v"));
        let first = self.storable(scalar.by(1), grade, 0).cast(ty);
        self.declare(Var { grade, ..Var::mutable(name, ty) }, &first.text);
        let at = self.vars.len() - 1;
        for _ in 0..self.choose.between(1, 2) {
            let component = self.part(at, Access::Write, 1, &|part| *part == scalar.by(1).into());
            self.fill(&component.text, &component.ty, grade);
        }
        self.touch(at, Access::Write);
        Some(())
    }

    /// Ops across lanes on one value, for one set of lanes and then for another.
    pub(super) fn lanes_again(&mut self) -> Option<()> {
        let scalar = if self.sometimes(Features::DERIVATIVES, 40) { Scalar::F32 } else { self.any_scalar() };
        (scalar != Scalar::Bool).then_some(())?;
        // The checksum is the value most likely to differ between lanes.
        let value = |g: &mut Self| match g.choose.percent(50).then(|| g.perform(Effects::VARYING)).flatten() {
            Some(()) => g.convert(Expr::atom(g.body.checksum, UINT), scalar.by(1)),
            None => g.expr(scalar.by(1), 1),
        };
        let operand = self.declare_known("k", value).as_expr()?;
        let (first, effects) = self.tracking(|g| g.across_lanes(&operand));
        let first = first?;
        let again = |g: &mut Self| {
            let same = g.choose.percent(70) && g.allows(effects);
            if let Some(value) = if same { Some(first.clone()) } else { g.across_lanes(&operand) } {
                let value = g.settle(value);
                g.mix(value);
            }
        };
        let style = self.choose.below(8);
        if (1..5).contains(&style) {
            again(self);
        }
        let (condition, uniform) = self.splitting_condition();
        match style {
            0 => {
                self.when(&condition, uniform, again);
                self.otherwise(uniform, again);
            }
            1 => self.when(&condition, uniform, again),
            2 => self.short_loop(again).unwrap_or_else(|| again(self)),
            // Just after a join, and before a use of what the arms decided.
            5..=7 => {
                let test = self.branch_setting_flag(&condition, uniform);
                self.declare_known("w", |g| g.perform(effects).map_or(operand.clone(), |()| first.clone()));
                if self.choose.percent(50) { self.mix(test) } else { self.when(&test, false, again) }
            }
            _ => {
                if style == 3 && self.discard().is_none() {
                    self.when(&condition, uniform, |g| g.jump().unwrap_or_else(|| again(g)));
                }
                again(self);
            }
        }
        Some(())
    }

    /// The text of what `write` writes for a block one level deeper, with its variables observed.
    pub(super) fn captured(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.out);
        self.depth += 1;
        self.scoped(|g| {
            let first = g.vars.len();
            write(g);
            g.observe_from(first);
        });
        self.depth -= 1;
        std::mem::replace(&mut self.out, outer)
    }
}
