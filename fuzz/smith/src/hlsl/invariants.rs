//! Loops around a branch that is decided before them. Whether it may move out depends on where its condition is from.

use super::branches::ANCHORS;
use super::types::{BOOL, UINT};
use super::value::Expr;
use super::{Effects, Generator};

/// Writes what a condition needs, and gives the condition and whether the group agrees on it.
type Source = fn(&mut Generator) -> Option<(Expr, bool)>;

const SOURCES: &[(u32, Source)] = &[
    (3, |g| Some(g.branch_condition())),
    (3, |g| Some((g.lane_test()?, false))),
    (2, |g| Some((g.group_test()?, true))),
    (4, |g| Some((g.vote(0)?, false))),
    (2, |g| {
        let (condition, uniform) = g.splitting_condition();
        Some((g.branch_setting_flag(&condition, uniform), false))
    }),
    (5, |g| Some((g.test_of_the_way_out()?, false))),
    (1, |g| Some((g.test_of_the_trips()?, false))),
];

impl Generator<'_, '_> {
    pub(super) fn invariant_loop(&mut self) -> Option<()> {
        self.trips()?;
        if self.choose.percent(25) {
            self.declare_fixed();
            return self.short_loop(|g| _ = g.guarded());
        }
        let (condition, uniform) = self.attempt(SOURCES, |g, source| source(g))?;
        let flag = Expr::atom(self.fresh("c"), BOOL);
        self.line(format!("bool {flag} = {condition};"));
        self.short_loop(|g| {
            g.when(&flag, uniform, |g| _ = g.brief_store().or_else(|| g.footprint()));
            let witnessed = g.choose.percent(75).then(|| g.witness()).flatten();
            witnessed.or_else(|| g.attempt(ANCHORS, |g, write| write(g)));
        })
    }

    /// Only constants reach the variable that this tests, but by ways that not all lanes take.
    fn test_of_the_way_out(&mut self) -> Option<Expr> {
        let (mut tests, name) = ([self.group_test()?, self.lane_test()?], self.fresh("c"));
        tests.rotate_left(self.choose.pick(&[0, 0, 1]));
        let jump = self.choose.pick(&["break;", "break;", "continue;"]);
        self.line(format!("uint {name} = 0u;"));
        self.looping("do".into(), false, 1, |g| {
            g.when(&tests[0], false, |g| {
                g.line(format!("if ({}) {{ {name} = 1u; {jump} }}", tests[1]));
                g.brief_store();
            });
            g.line(format!("{name} = 2u;"));
        });
        self.append(" while (false);");
        Some(Expr::loose(format!("{name} == 1u"), BOOL))
    }

    /// Every lane counts alike, but not as far.
    fn test_of_the_trips(&mut self) -> Option<Expr> {
        self.perform(Effects::VARYING)?;
        let count = Expr::atom(self.fresh("n"), UINT);
        self.line(format!("uint {count} = 0u;"));
        self.short_loop(|g| g.line(format!("{count}++;")));
        Some(Expr::loose(format!("{count} > 1u"), BOOL))
    }
}
