//! Loops of every form. Each has a limit on its trips that no statement in its body can lift.

use super::branches::Frame;
use super::target::Stage;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Access, Home, Var};
use super::{Effects, Generator};
use crate::Features;

/// No statement runs more often than this in one call of its function.
const MAX_REPEATS: u32 = 48;

/// The header of a `for` loop, and what it promises about the counter.
struct Count {
    start: String,
    test: String,
    step: String,
    /// The largest value that the body sees, if that is small.
    max: Option<u32>,
}

impl Generator<'_, '_> {
    /// The most trips for a new loop, or `None` if loops are nested deeply enough.
    pub(super) fn trips(&mut self) -> Option<u32> {
        let trips = self.choose.pick(&[3, 2, 4, 3, 4, 5, 7, 8, 1]).min(MAX_REPEATS / self.body.repeats);
        (self.body.repeats * 2 <= MAX_REPEATS).then_some(trips)
    }

    /// Whether a new loop should keep the group together, for the sake of barriers and quads.
    fn wants_uniform(&mut self) -> bool {
        let needed = self.target.features.intersects(Features::BARRIERS | Features::QUADS | Features::DERIVATIVES);
        self.choose.percent(if needed { 55 } else { 10 }) && self.allows(Effects::CONVERGED)
    }

    pub(super) fn looping(&mut self, head: String, uniform: bool, trips: u32, write: impl FnOnce(&mut Self)) {
        let outer = self.body.repeats;
        self.body.repeats *= trips.max(1);
        self.inside(Frame::Loop { uniform }, |g| g.braces(head, write));
        self.body.repeats = outer;
    }

    fn loop_body(&mut self) {
        if self.carried.is_empty() && self.choose.percent(20) {
            return self.trifle();
        }
        let first = self.vars.len();
        if self.choose.percent(15) {
            self.invariant_branch();
        }
        // A loop that leaves no trace of each trip hides a wrong count.
        if self.choose.percent(35) && self.carried.is_empty() {
            self.update();
        }
        if self.choose.percent(30) {
            self.branch();
        }
        self.block(3);
        self.observe_from(first);
        if self.choose.percent(5) {
            self.jump();
        }
    }

    /// A run-time limit of at most `trips`, which the body cannot raise beyond that.
    fn run_time_limit(&mut self, trips: u32, uniform: bool) -> (Expr, Option<Var>) {
        let ban = if uniform || self.choose.percent(30) { Effects::VARYING } else { Effects::empty() };
        let small =
            |var: &Var| var.ty == UINT.into() && var.home == Home::Local && var.max.is_some_and(|max| max <= trips);
        self.banning(ban | Effects::CONVERGED, |g| {
            match g.choose.percent(50).then(|| g.pick_var(Access::Read, small)).flatten() {
                Some(at) => (Expr::atom(g.vars[at].name.clone(), UINT), Some(g.vars[at].clone())),
                None => (g.small_uint(trips, 0), None),
            }
        })
    }

    /// A header with constant bounds: up or down, by any step, in any spelling, even across zero.
    fn constant_count(&mut self, i: &str, scalar: Scalar, trips: u32) -> Count {
        let stride = self.choose.pick(&[1, 1, 1, 1, 2, 3]);
        let low = self.choose.pick(&[0, 0, 0, 1, 2, 5]);
        let (last, end) = (low + stride * trips.saturating_sub(1), low + stride * trips);
        let slack = self.choose.between(0, stride - 1);
        let number = |value: u32| Expr::number(scalar, value.into()).text;
        let step = |sign: &str| {
            if stride == 1 { format!("{i}{sign}{sign}") } else { format!("{i} {sign}= {}", number(stride)) }
        };
        let up = |test| Count { start: number(low), test, step: step("+"), max: Some(last) };
        let down = |test| Count { start: number(end), test, step: step("-"), max: Some(end) };
        match self.choose.below(14) {
            _ if trips == 0 => up(format!("{i} < {}", number(low))),
            0 => up(format!("{i} <= {}", number(last + slack))),
            1 => up(format!("{i} != {}", number(end))),
            2 => up(format!("{} > {i}", number(end - slack))),
            3 => down(format!("{i} > {}", number(low + slack))),
            4 => down(format!("{i} >= {}", number(low + stride - slack))),
            5 => down(format!("{i} != {}", number(low))),
            6 => {
                let below = u64::from(self.choose.between(1, trips));
                let [start, end] = [0, trips].map(|at| Expr::from_pattern(scalar, u64::from(at).wrapping_sub(below)));
                let relation = if scalar == Scalar::I32 { "<" } else { "!=" };
                Count { start: start.text, test: format!("{i} {relation} {end}"), step: format!("++{i}"), max: None }
            }
            7 if trips < 7 => {
                let test = format!("{i} < {}", number(1 << trips));
                Count { start: number(1), test, step: format!("{i} *= {}", number(2)), max: Some(1 << (trips - 1)) }
            }
            _ => up(format!("{i} < {}", number(end - slack))),
        }
    }

    pub(super) fn counted_loop(&mut self) -> Option<()> {
        let trips = self.trips()?;
        if self.choose.percent(15) {
            self.declare_flag();
        }
        let uniform = self.wants_uniform();
        let i = self.fresh("i");
        let constant = self.choose.percent(55);
        let mut known = None;
        let (scalar, mut count) = if constant {
            let scalar = Some(self.any_scalar()).filter(|scalar| scalar.wraps()).unwrap_or(Scalar::U32);
            let trips = if self.choose.percent(3) { 0 } else { trips };
            (scalar, self.constant_count(&i, scalar, trips))
        } else {
            let (limit, var) = self.run_time_limit(trips, uniform);
            // The body runs only if the limit is not zero.
            known = var.map(|var| Var { nonzero: true, unread: false, ..var }).filter(|_| self.choose.percent(50));
            let (start, test, step) = match self.choose.below(5) {
                0 => (limit.text, format!("{i} > 0u"), format!("{i}--")),
                1 => (limit.text, format!("{i} != 0u"), format!("{i} &= {i} - 1u")),
                _ => ("0u".into(), format!("{i} < {}", limit.operand()), format!("{i}++")),
            };
            let max = if start == "0u" { trips - 1 } else { trips };
            (Scalar::U32, Count { start, test, step, max: Some(max) })
        };
        let mut hints = vec!["[loop] ".to_string()];
        if constant {
            hints.extend(["[unroll] ".into(), "[unroll] ".into(), format!("[unroll({})] ", trips + 1)]);
        }
        let hint = if self.sometimes(Features::HINTS, 45) { self.choose.pick(&hints) } else { String::new() };
        if !uniform && self.choose.percent(12) && !hint.starts_with("[unroll") {
            count.test += &format!(" && {}", self.flow(false, |g| g.condition(0)).operand());
        }
        if let Some(call) = self.choose.percent(10).then(|| self.repeated_call(trips, uniform)).flatten() {
            count.step += &format!(", {call}");
        }
        // An extra step in the body makes the header's count wrong.
        let skips = !uniform
            && !hint.starts_with("[unroll")
            && count.test.starts_with(&format!("{i} < "))
            && self.choose.percent(15);
        let outlives = self.choose.percent(15);
        if outlives {
            self.line(format!("{scalar} {i};"));
        }
        let declaration = if outlives { i.clone() } else { format!("{scalar} {i}") };
        let head = format!("{hint}for ({declaration} = {}; {}; {})", count.start, count.test, count.step);
        self.looping(head, uniform, trips, |g| {
            let counter =
                Var { uniform: uniform || (constant && !skips), max: count.max, ..Var::new(&i, scalar.by(1)) };
            g.vars.push(counter.clone());
            if g.choose.percent(30) {
                g.branch_on_counter(&counter);
            }
            if let Some(known) = known {
                g.use_knowledge(known);
            }
            g.loop_body();
            if skips {
                let condition = g.condition(0);
                g.line(format!("if ({condition}) {i}++;"));
            }
        });
        if outlives {
            self.vars.push(Var { unread: true, ..Var::new(i, scalar.by(1)) });
        }
        Some(())
    }

    /// A plain loop around a body that is small enough for every loop pass.
    pub(super) fn short_loop(&mut self, write: impl FnOnce(&mut Self)) -> Option<()> {
        let (trips, uniform, i) = (self.trips()?, self.wants_uniform(), self.fresh("i"));
        let limit = match self.choose.percent(55) {
            true => Expr::number(Scalar::U32, trips.into()),
            false => self.run_time_limit(trips, uniform).0,
        };
        self.looping(format!("for (uint {i} = 0u; {i} < {}; {i}++)", limit.operand()), uniform, trips, |g| {
            let first = g.vars.len();
            write(g);
            g.observe_from(first);
        });
        Some(())
    }

    /// A short loop with one way out, which lanes take in different trips and with some work still to do.
    pub(super) fn parting_loop(&mut self) -> Option<()> {
        let (trips, i) = (self.trips()?, self.fresh("i"));
        let last = self.lane_number(trips)?;
        self.looping(format!("for (uint {i} = 0u;; {i}++)"), false, trips, |g| {
            g.choose.percent(30).then(|| g.trifle());
            g.when(&Expr::loose(format!("{i} >= {}", last.operand()), BOOL), false, |g| {
                g.choose.percent(70).then(|| g.witness()).flatten().unwrap_or_else(|| g.trifle());
                g.line("break;");
            });
        });
        Some(())
    }

    /// A short loop that does something else in a trip at or near one end.
    pub(super) fn loop_with_odd_trip(&mut self) -> Option<()> {
        let (trips, i) = (self.trips()?, self.fresh("i"));
        let (limit, step) = match self.choose.percent(50) {
            true => (Expr::number(Scalar::U32, trips.into()), 1),
            false => (self.run_time_limit(trips, false).0, self.choose.pick(&[1, 1, 1, 2])),
        };
        let start = self.choose.pick(&[0, 0, 0, 1]);
        let odd = self.choose.pick(&[start, start, start, start + 1, trips - 1, trips.saturating_sub(2)]);
        let relation = self.choose.pick(&["==", "==", "!=", "!=", "<=", ">="]);
        let head = format!("for (uint {i} = {start}u; {i} < {}; {i} += {step}u)", limit.operand());
        self.looping(head, false, trips, |g| {
            g.when(&Expr::loose(format!("{i} {relation} {odd}u"), BOOL), false, Self::trifle);
            g.mix(Expr::atom(&i, UINT));
        });
        Some(())
    }

    /// More trips than are worth unrolling in full.
    pub(super) fn long_loop(&mut self) -> Option<()> {
        (self.body.repeats == 1).then_some(())?;
        let (trips, i) = (self.choose.between(12, MAX_REPEATS), self.fresh("i"));
        let Count { start, test, step, .. } = self.constant_count(&i, Scalar::U32, trips);
        self.body.cost += trips;
        self.looping(format!("for (uint {i} = {start}; {test}; {step})"), false, trips, |g| {
            g.mix(Expr::atom(&i, UINT));
        });
        Some(())
    }

    /// A branch that goes one way in some trips, often the first or last, and the other way in the rest.
    fn branch_on_counter(&mut self, counter: &Var) -> Option<()> {
        let test = self.compare_in_range(counter.max.and(counter.as_expr())?);
        self.when(&test, counter.uniform, |g| g.block(1));
        Some(())
    }

    /// A call with side effects for the header of a loop.
    fn repeated_call(&mut self, trips: u32, uniform: bool) -> Option<String> {
        self.body.repeats *= trips;
        let call = self.flow(uniform, |g| g.call_in_place(|_| true));
        self.body.repeats /= trips;
        call.map(|(text, _)| text)
    }

    /// `while` and `do` loops, whose counter lives on after them.
    pub(super) fn open_loop(&mut self) -> Option<()> {
        let trips = self.trips()?;
        let uniform = self.wants_uniform();
        let style = self.choose.below(7);
        if style == 0 {
            self.looping("do".into(), uniform, 1, Self::loop_body);
            self.append(" while (false);");
            return Some(());
        }
        let ban = if uniform || self.choose.percent(30) { Effects::VARYING } else { Effects::empty() };
        let extra = self.banning(ban | Effects::CONVERGED, |g| g.condition(0));
        let limit = match self.choose.percent(50) {
            true => Expr::number(Scalar::U32, trips.into()),
            false => self.run_time_limit(trips, uniform).0,
        };
        let (n, limit) = (self.fresh("n"), limit.operand());
        self.line(format!("uint {n} = 0u;"));
        let counter = Var { uniform, max: Some(trips + 1), ..Var::new(n.clone(), UINT) };
        let leave = format!("if ({n}++ >= {limit}) break;");
        let (head, first, tail) = match style {
            1 => (format!("while ({n} < {limit})"), format!("{n}++;"), String::new()),
            2 => (format!("while ({n}++ < {limit})"), String::new(), String::new()),
            3 => ("do".into(), String::new(), format!(" while (++{n} < {limit});")),
            4 => ("do".into(), leave, format!(" while ({extra});")),
            5 => (format!("while ({extra})"), leave, String::new()),
            _ => (self.choose.pick(&["while (true)", "for (;;)"]).into(), leave, String::new()),
        };
        self.vars.push(counter);
        self.looping(head, uniform, trips, |g| {
            if !first.is_empty() {
                g.line(first);
            }
            // A second way round, with a step of its own.
            if style == 1 && !uniform && g.choose.percent(40) {
                let condition = g.condition(0);
                g.line(format!("if ({condition}) {{ {n}++; continue; }}"));
            }
            g.loop_body();
        });
        self.append(&tail);
        Some(())
    }

    /// A loop that serves the lanes holding one value of a key in each trip.
    pub(super) fn waterfall(&mut self) -> Option<()> {
        // Helper lanes take no part in wave ops, so they would never be served.
        (self.target.stage != Stage::Pixel && self.body.repeats * 4 <= MAX_REPEATS).then_some(())?;
        self.perform(Effects::WAVE)?;
        let key = self.declare_known("k", |g| g.small_uint(3, 1)).name;
        let (first, done) = (self.fresh("k"), self.fresh("c"));
        let by_flag = self.choose.percent(35);
        if by_flag {
            self.line(format!("bool {done} = false;"));
        }
        let head =
            if by_flag { format!("while (!{done})") } else { self.choose.pick(&["for (;;)", "while (true)"]).into() };
        let chooser = self.choose.pick(&["WaveReadLaneFirst", "WaveReadLaneFirst", "WaveActiveMin"]);
        self.looping(head, false, 4, |g| {
            g.declare(Var { max: Some(3), ..Var::new(first.clone(), UINT) }, &format!("{chooser}({key})"));
            g.when(&Expr::loose(format!("{first} == {key}"), BOOL), false, |g| {
                g.inside(Frame::Fence, |g| {
                    let first = g.vars.len();
                    g.choose.percent(75).then(|| g.declare_cross_lane());
                    g.block(2);
                    g.observe_from(first);
                });
                if by_flag {
                    g.line(format!("{done} = true;"));
                } else if g.choose.percent(20) && g.may_leave(0) {
                    g.body.escaped = true;
                    g.write_return();
                } else {
                    g.line("break;");
                }
            });
        });
        Some(())
    }

    /// Ends a function with a loop whose only way out is a `return`.
    pub(super) fn loop_until_return(&mut self) {
        let (i, limit) = (self.fresh("i"), self.small_uint(2, 0).operand());
        self.looping(format!("for (uint {i} = 0u;; {i}++)"), false, 3, |g| {
            g.vars.push(Var { max: Some(2), ..Var::new(i.clone(), UINT) });
            g.inside(Frame::Fence, |g| g.block(2));
            g.when(&Expr::loose(format!("{i} >= {limit}"), BOOL), false, Self::write_return);
        });
    }
}
