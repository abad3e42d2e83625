//! `if` and `switch`, jumps, and the related conditions and arms that control-flow passes seek.

use super::operators::fill;
use super::statements::Statement;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Access, Grade, Home, Var};
use super::{Effects, Generator};
use crate::Features;

/// A construct around the current statement. A `uniform` one has code that needs the whole group,
/// or may yet have, so it may be left only by all threads at once.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frame {
    Loop {
        uniform: bool,
    },
    Switch {
        uniform: bool,
    },
    /// No jump may cross this.
    Fence,
}

/// Statements that are tied to their place in the control flow.
pub(super) const ANCHORS: &[(u32, Statement)] = &[
    (5, |g| g.declare_cross_lane()),
    (5, |g| g.witness()),
    (4, |g| g.barrier()),
    (3, |g| g.exchange()),
    (12, |g| g.set_mesh_counts()),
    (2, |g| g.call_statement()),
    (2, |g| g.atomic()),
    (3, |g| g.update()),
];

/// Statements that compute a value which could be computed later instead.
const MOVABLE: &[(u32, Statement)] =
    &[(5, |g| g.declare_copy()), (7, |g| g.declare_cross_lane()), (2, |g| g.declare_any()), (3, |g| g.declare_load())];

/// A way to write a selector, and the label that each of its small values then has.
type Selector = (&'static str, fn(u32) -> String);

const SELECTORS: [Selector; 6] = [
    ("#a", |value| value.to_string()),
    ("#a", |value| format!("{value}u")),
    ("#a", |value| value.to_string()),
    ("~@a", |value| format!("{:#x}u", !value)),
    ("$a - 2u", |value| format!("{:#x}u", value.wrapping_sub(2))),
    ("$a * 100u", |value| format!("{}u", value * 100)),
];

impl Generator<'_, '_> {
    pub(super) fn inside<T>(&mut self, frame: Frame, write: impl FnOnce(&mut Self) -> T) -> T {
        let divergent = matches!(frame, Frame::Loop { uniform: false } | Frame::Switch { uniform: false });
        self.body.frames.push(frame);
        let result = self.flow(!divergent, write);
        self.body.frames.pop();
        result
    }

    /// Runs `write` for code that, unless `uniform`, only some of the threads reach.
    pub(super) fn flow<T>(&mut self, uniform: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        self.banning(if uniform { Effects::empty() } else { Effects::CONVERGED }, write)
    }

    /// Whether a jump from here may leave the frames from position `first` on.
    pub(super) fn may_leave(&self, first: usize) -> bool {
        let together = self.allows(Effects::CONVERGED);
        self.body.frames[first..].iter().all(|frame| match *frame {
            Frame::Loop { uniform } | Frame::Switch { uniform } => together || !uniform,
            Frame::Fence => false,
        })
    }

    /// Ends the block with `break`, `continue` or `return`, if the chosen one may stand here.
    pub(super) fn jump(&mut self) -> Option<()> {
        let frames = &self.body.frames;
        let breaks = frames.len().checked_sub(1).map(|at| (at, "break;"));
        let continues =
            frames.iter().rposition(|frame| matches!(frame, Frame::Loop { .. })).map(|at| (at, "continue;"));
        let returns = self.body.exit.is_common();
        match self.choose.below(10) {
            style @ 0..=7 if breaks.is_some() => {
                let (target, text) = if style < 5 { breaks } else { continues }?;
                self.may_leave(target).then(|| {
                    self.choose.percent(50).then(|| self.carry());
                    self.line(text);
                })
            }
            style if (returns || style >= 8) && self.may_leave(0) => {
                self.body.escaped |= !self.allows(Effects::CONVERGED);
                self.write_return();
                Some(())
            }
            _ => None,
        }
    }

    pub(super) fn arm(&mut self) {
        let jumps = self.choose.percent(if self.body.frames.is_empty() { 25 } else { 42 });
        let bare = jumps && self.choose.percent(40);
        if bare && self.jump().is_some() {
            return;
        }
        if self.carried.is_empty() && self.choose.percent(25) {
            self.trifle();
        } else {
            self.block(3);
        }
        if jumps {
            self.jump();
        }
    }

    fn if_head(&mut self, condition: &Expr) -> String {
        let hint =
            if self.sometimes(Features::HINTS, 35) { self.choose.pick(&["[branch] ", "[flatten] "]) } else { "" };
        format!("{hint}if ({condition})")
    }

    /// Writes `if (condition) { … }`.
    pub(super) fn when(&mut self, condition: &Expr, uniform: bool, write: impl FnOnce(&mut Self)) {
        let head = self.if_head(condition);
        self.flow(uniform, |g| g.braces(head, write));
    }

    pub(super) fn otherwise(&mut self, uniform: bool, write: impl FnOnce(&mut Self)) {
        self.flow(uniform, |g| g.braces("else", write));
    }

    /// A store, which keeps the branch around it from becoming a select.
    pub(super) fn keep_branch(&mut self) {
        if self.assign_where(|var| var.home != Home::Local).is_none() {
            self.statement(false);
        }
    }

    pub(super) fn branch(&mut self) -> Option<()> {
        let effectful = self.choose.percent(8).then(|| self.call_condition()).flatten();
        let (condition, uniform) = effectful.map_or_else(|| self.branch_condition(), |call| (call, false));
        self.when(&condition, uniform, Self::arm);
        if self.choose.percent(40) {
            self.otherwise(uniform, Self::arm);
        }
        Some(())
    }

    /// At the top of a loop, a branch that goes the same way in every trip.
    pub(super) fn invariant_branch(&mut self) -> Option<()> {
        let at =
            self.pick_var(Access::Read, |var| var.ty == BOOL.into() && var.home == Home::Local && !var.writable)?;
        let (flag, uniform) = (self.vars[at].as_expr()?, self.vars[at].uniform);
        self.when(&flag, uniform, Self::arm);
        self.choose.percent(70).then(|| self.attempt(ANCHORS, |g, write| write(g)))?
    }

    /// Two branches of which the first tells something about the second, with little between.
    pub(super) fn correlated_branches(&mut self) -> Option<()> {
        self.between_correlated_branches(|g| {
            for _ in 0..g.choose.pick(&[1, 1, 1, 0, 2]) {
                if g.choose.percent(70) {
                    g.attempt(ANCHORS, |g, write| write(g));
                } else {
                    g.statement(false);
                }
            }
        });
        Some(())
    }

    pub(super) fn between_correlated_branches(&mut self, write: impl FnOnce(&mut Self)) {
        let (condition, uniform) = self.splitting_condition();
        let (second, uniform_again) = if self.choose.percent(50) {
            let name = self.fresh("c");
            self.declare(Var { uniform, ..Var::new(name.clone(), BOOL) }, &condition.text);
            let flag = Expr::atom(name, BOOL);
            self.when(&flag, uniform, Self::aside);
            (self.correlate(flag), uniform)
        } else {
            (self.branch_setting_flag(&condition, uniform), false)
        };
        write(self);
        self.when(&second, uniform_again, Self::arm);
        if self.choose.percent(30) {
            self.otherwise(uniform_again, Self::arm);
        }
    }

    /// One statement for an arm that is there for the sake of what follows the branch.
    fn aside(&mut self) {
        if self.choose.percent(55) { self.trifle() } else { self.block(1) }
    }

    /// Writes a branch that leaves a constant in a new variable, and returns a test of it.
    pub(super) fn branch_setting_flag(&mut self, condition: &Expr, uniform: bool) -> Expr {
        let (name, ty) = (self.fresh("c"), self.choose.pick(&[BOOL, BOOL, UINT]));
        let first = self.choose.below(2) as u64;
        let [mut before, after] = [first, 1 - first].map(|value| Expr::from_pattern(ty.scalar, value));
        if self.choose.percent(25) {
            before = self.expr(ty, 0);
        }
        self.line(format!("{ty} {name} = {before};"));
        self.when(condition, uniform, |g| {
            g.aside();
            g.line(format!("{name} = {after};"));
        });
        self.vars.push(Var::new(name.clone(), ty));
        let test = if ty == BOOL { Expr::atom(name, BOOL) } else { Expr::loose(format!("{name} == 1u"), BOOL) };
        self.correlate(test)
    }

    /// Both arms hold the same statements, before or after ones of their own.
    pub(super) fn twin_arms(&mut self) -> Option<()> {
        let (condition, uniform) = self.branch_condition();
        let common = self.flow(uniform, |g| {
            g.captured(|g| {
                if g.choose.percent(50) {
                    g.attempt(ANCHORS, |g, write| write(g));
                }
                g.statement(false);
            })
        });
        let common_first = self.choose.percent(50);
        let arm = |g: &mut Self| {
            g.out += if common_first { &common } else { "" };
            if g.choose.percent(75) {
                g.inside(Frame::Fence, |g| g.block(1));
            }
            g.out += if common_first { "" } else { &common };
        };
        self.when(&condition, uniform, arm);
        self.otherwise(uniform, arm);
        Some(())
    }

    /// Each arm takes in nearly the same expression.
    pub(super) fn near_twins(&mut self) -> Option<()> {
        let (condition, uniform) = self.splitting_condition();
        let ty = self.any_scalar().by(self.short_width());
        let [first, second] = self.choose.twins().map(|record| {
            move |g: &mut Self| {
                let outer = g.choose.resume(record);
                let value = g.storable(ty, Grade::Exact, 1);
                g.choose.resume(outer);
                g.mix(value);
            }
        });
        self.when(&condition, uniform, first);
        self.otherwise(uniform, second);
        Some(())
    }

    /// A division or an index that is safe only because of the branch around it.
    pub(super) fn guarded(&mut self) -> Option<()> {
        let (test, known) = self.guard()?;
        self.when(&test, known.uniform, |g| {
            g.use_knowledge(known);
            if g.choose.percent(35) {
                g.block(2);
            }
        });
        Some(())
    }

    /// Brings a variable into scope with what is known of it, and relies on that at once.
    pub(super) fn use_knowledge(&mut self, known: Var) {
        let name = known.name.clone();
        let len = known.max.map_or(u32::MAX, |max| max + 1);
        let fits = |var: &Var| {
            let plain = var.grade != Grade::Rounded && !matches!(var.home, Home::Owned { .. });
            plain && var.bank.is_none() && var.home != Home::Input && var.ty.len() >= Some(len)
        };
        let value = if known.nonzero {
            let ty = known.ty.num().unwrap_or(UINT);
            let has_remainder = ty == UINT || self.has(Features::NEGATIVE_REMAINDER);
            let operator = if self.choose.percent(50) && has_remainder { "%" } else { "/" };
            Some(Expr::loose(format!("{} {operator} {name}", self.expr(ty, 0).operand()), ty))
        } else {
            self.pick_var(Access::Read, fits).map(|at| {
                let (path, ty) = self.vars[at].ty.leaves().swap_remove(0);
                let text = format!("{}[{name}]{}", self.vars[at].name, &path["[0]".len()..]);
                self.read(at, text, ty)
            })
        };
        self.vars.push(known);
        match value {
            Some(value) => self.mix(value),
            None => self.block(1),
        }
    }

    /// A variable declared without a value, which only the paths that set it go on to read.
    pub(super) fn late_initialisation(&mut self) -> Option<()> {
        let flag = self.declare_known("c", |g| g.branch_condition().0);
        self.touch(self.vars.len() - 1, Access::Read);
        let condition = flag.as_expr()?;
        let aggregate = |var: &Var| var.ty.num().is_none();
        let copied = self.choose.percent(70).then(|| self.pick_var(Access::Read, aggregate)).flatten();
        let (ty, grade) = match copied {
            Some(at) => (self.aggregate_within(self.vars[at].ty.clone()), self.vars[at].grade),
            None => (self.any_num().into(), Grade::Exact),
        };
        let var = Var { grade, ..Var::mutable(self.fresh("v"), ty) };
        self.line(format!("{};", var.ty.declare(&var.name)));
        let set = |g: &mut Self| g.fill(&var.name, &var.ty, var.grade);
        self.when(&condition, flag.uniform, set);
        if self.choose.percent(35) {
            self.otherwise(flag.uniform, set);
            self.vars.push(var);
        } else {
            self.statement(false);
            self.when(&condition, flag.uniform, |g| {
                g.vars.push(var);
                g.observe(g.vars.len() - 1);
            });
        }
        Some(())
    }

    /// A value whose only use is under a later branch, with a chance for its source to change.
    pub(super) fn used_in_one_arm(&mut self) -> Option<()> {
        let before = self.vars.len();
        self.attempt(MOVABLE, |g, write| write(g))?;
        let var = self.vars.drain(before..).next_back()?;
        if self.choose.percent(55) {
            self.disturb();
        }
        let used = |g: &mut Self| {
            let (condition, uniform) = g.splitting_condition();
            g.when(&condition, uniform, |g| {
                if g.choose.percent(25) {
                    g.disturb();
                }
                g.vars.push(var.clone());
                g.observe(g.vars.len() - 1);
                g.choose.percent(70).then(|| g.keep_branch());
            });
        };
        let repeated = |g: &mut Self| {
            used(g);
            g.disturb();
        };
        if self.choose.percent(25).then(|| self.short_loop(repeated)).flatten().is_none() {
            used(self);
        }
        Some(())
    }

    pub(super) fn switch(&mut self) -> Option<()> {
        let max = self.choose.pick(&[3, 3, 4, 7, 2, 9]);
        let ban = if self.choose.percent(30) { Effects::VARYING } else { Effects::empty() };
        let (selector, effects) = self.tracking(|g| {
            let depth = g.choose.pick(&[0, 0, 1]);
            g.banning(ban, |g| g.small_uint(max, depth))
        });
        let is_signed = self.sometimes(Features::SIGNED, 30);
        let (template, label) = self.choose.pick(if is_signed { &SELECTORS[..1] } else { &SELECTORS });
        let selector = fill(template, |_| if is_signed { selector.cast(Scalar::I32.by(1)) } else { selector.clone() });
        let uniform = !effects.contains(Effects::VARYING) && self.allows(Effects::CONVERGED);
        let settled = uniform || self.has(Features::WAVES_IN_SWITCH);

        let mut labels: Vec<String> = (0..=max).map(|value| format!("case {}:", label(value))).collect();
        labels.push("default:".into());
        let cases = self.choose.between(1, 4);
        let hint =
            if self.sometimes(Features::HINTS, 20) { self.choose.pick(&["[branch] ", "[flatten] "]) } else { "" };
        self.banning(if settled { Effects::empty() } else { Effects::WAVE }, |g| {
            g.inside(Frame::Switch { uniform }, |g| {
                g.braces(format!("{hint}switch ({selector})"), |g| {
                    for case in 1..=cases {
                        let count = g.choose.pick(&[1, 1, 1, 2, 3]).min(labels.len());
                        let head: Vec<_> = (0..count).map(|_| labels.remove(g.choose.below(labels.len()))).collect();
                        let last = case == cases || labels.is_empty();
                        g.braces(head.join(" "), |g| g.case(last));
                        if last {
                            break;
                        }
                    }
                });
            });
        });
        Some(())
    }

    /// A dense switch whose every case gives a constant, or leaves the variable as it was.
    pub(super) fn lookup_switch(&mut self) -> Option<()> {
        let ty = if self.choose.percent(30) { BOOL } else { self.any_scalar().by(1) };
        let cases = self.choose.pick(&[2, 3, 4, 5, 8, 9, 17]);
        let selector = self.small_uint(cases, 1);
        let name = self.declare_new(ty.into(), Grade::Exact);
        self.braces(format!("switch ({selector})"), |g| {
            for case in 0..=cases {
                let label = if case == cases { "default:".into() } else { format!("case {case}:") };
                let value = g.constant(ty);
                if g.choose.percent(if case == cases { 50 } else { 90 }) {
                    g.line(format!("{label} {name} = {value}; break;"));
                }
            }
        });
        Some(())
    }

    fn case(&mut self, last: bool) {
        match self.choose.below(10) {
            0 => return self.line("break;"),
            1..=3 if self.set_constant().is_some() => {}
            _ => self.block(2),
        }
        let falls_through = !last && self.choose.percent(20);
        if !falls_through && self.choose.percent(20).then(|| self.jump()).flatten().is_none() {
            self.line("break;");
        }
    }

    /// `discard` or `clip`, for a few of the pixels.
    pub(super) fn discard(&mut self) -> Option<()> {
        self.has(Features::DISCARD).then_some(())?;
        self.perform(Effects::SIDE_EFFECT)?;
        if self.sometimes(Features::FLOATS, 55) {
            let width = self.choose.between(1, if self.has(Features::VECTORS) { 4 } else { 1 });
            let key = self.expr(Scalar::U32.by(width), 1).operand();
            let lowest = self.choose.pick(&["0.0f", "1.0f"]);
            self.line(format!("clip(({})({key} & 7u) - {lowest});", Scalar::F32.by(width)));
        } else {
            let key = self.declare_known("k", |g| g.small_uint(7, 1)).name;
            let condition = Expr::loose(format!("{key} == {}u", self.choose.between(1, 7)), BOOL);
            // Pixels share these words, which is no race while all store the same bits.
            let stamps = self.choose.percent(60);
            let stamp =
                |g: &mut Self| (g.choose.percent(75) && stamps).then(|| g.line(format!("Stamps[{key}] = 77u;")));
            stamp(self);
            self.when(&condition, false, |g| g.line("discard;"));
            stamp(self);
        }
        Some(())
    }
}
