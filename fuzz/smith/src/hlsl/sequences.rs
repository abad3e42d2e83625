//! Runs of statements that come back to one place, or do one thing again, after something that may have changed it.
//!
//! Whether two accesses may be merged, moved or dropped depends on what stands between them. Statements that are
//! drawn one by one seldom meet in the same word of memory.

use super::Generator;
use super::branches::{ANCHORS, Frame};
use super::statements::Statement;
use super::variables::{Access, Focus, Home, Var};

const ACCESSES: &[(u32, Statement)] =
    &[(8, |g| g.observe_any()), (8, |g| g.assign_where(|_| true)), (3, |g| g.update()), (2, |g| g.declare_load())];

/// What may change memory, who can see it, or which lanes are active.
const DISTURBANCES: &[(u32, Statement)] = &[
    (4, |g| g.assign_where(|_| true)),
    (4, |g| g.atomic()),
    (4, |g| g.call_statement()),
    (1, |g| g.barrier()),
    (5, |g| g.exchange()),
    (5, |g| g.scatter()),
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
