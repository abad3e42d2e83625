//! The least statements and conditions that show what a thread did, and with whom.
//!
//! Most passes over control flow take only small constructs, and go wrong only where lanes really part. Statements and
//! conditions that are drawn freely are seldom both.

use super::statements::Statement;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Access, Home};
use super::{Effects, Generator};
use crate::Features;

const TRIFLES: &[(u32, Statement)] = &[(4, |g| g.footprint()), (3, |g| g.witness()), (3, |g| g.brief_store())];

/// Each holds for some lanes of every quad.
const LANE_TESTS: [&str; 4] = ["& 1u) != 0u", "& 2u) == 0u", "% 3u) == 1u", "& 3u) != 2u"];

impl Generator<'_, '_> {
    pub(super) fn trifle(&mut self) {
        self.body.cost += self.body.repeats;
        self.attempt(TRIFLES, |g, write| write(g)).or_else(|| self.footprint());
    }

    /// A `uint` that differs between neighbouring lanes, whatever the inputs.
    fn lane_key(&mut self) -> Option<Expr> {
        self.perform(Effects::VARYING)?;
        Some(Expr::atom(if self.body.has_tid && self.choose.percent(80) { "tid" } else { self.body.checksum }, UINT))
    }

    /// A number below `len` that differs between neighbouring lanes.
    pub(super) fn lane_number(&mut self, len: u32) -> Option<Expr> {
        Some(Expr::loose(format!("{} % {len}u", self.lane_key()?), UINT).at_most(len - 1))
    }

    pub(super) fn lane_test(&mut self) -> Option<Expr> {
        Some(Expr::loose(format!("({} {}", self.lane_key()?, self.choose.pick(&LANE_TESTS)), BOOL))
    }

    /// A test on which the group agrees, and which no compiler can decide.
    pub(super) fn group_test(&mut self) -> Option<Expr> {
        let word = self.banning(Effects::VARYING, |g| g.unknowable(UINT))?;
        Some(Expr::loose(format!("({} {}", word.operand(), self.choose.pick(&LANE_TESTS)), BOOL))
    }

    /// As [`Self::branch_condition`], for a branch that matters most if it splits the lanes.
    pub(super) fn splitting_condition(&mut self) -> (Expr, bool) {
        let test = self.choose.percent(65).then(|| self.lane_test()).flatten();
        test.map_or_else(|| self.branch_condition(), |test| (test, false))
    }

    /// Takes into the checksum an op whose result shows which lanes ran it together.
    pub(super) fn witness(&mut self) -> Option<()> {
        let scalar = if self.sometimes(Features::DERIVATIVES, 25) { Scalar::F32 } else { Scalar::U32 };
        let key = self.lane_key()?;
        let operand = self.convert(key, scalar.by(1));
        let value = self.across_lanes(&operand)?;
        let value = self.settle(value);
        self.mix(value);
        Some(())
    }

    /// A store of next to nothing, to memory that outlives the function.
    pub(super) fn brief_store(&mut self) -> Option<()> {
        let at = self.pick_var(Access::Write, |var| var.home != Home::Local && !var.is_checksum())?;
        let root = self.root(at, Access::Write, 0);
        let (path, ty) = self.choose.pick(&root.ty.leaves());
        let value = self.storable(ty, self.vars[at].grade, 0);
        self.line(format!("{}{path} = {value};", root.text));
        self.touch(at, Access::Write);
        Some(())
    }

    /// A store at the bottom of a few constructs, which only it keeps alive.
    pub(super) fn buried_store(&mut self) -> Option<()> {
        self.pick_var(Access::Write, |var| var.home != Home::Local && !var.is_checksum())?;
        let depth = self.choose.between(2, 3);
        self.bury(depth);
        Some(())
    }

    fn bury(&mut self, depth: u32) {
        let Some(depth) = depth.checked_sub(1) else {
            self.brief_store();
            return;
        };
        if self.choose.percent(65).then(|| self.short_loop(|g| g.bury(depth))).flatten().is_none() {
            let (condition, uniform) = self.splitting_condition();
            self.when(&condition, uniform, |g| g.bury(depth));
        }
    }
}
