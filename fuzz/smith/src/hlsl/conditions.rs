//! Conditions that go both ways, and that repeat, imply or contradict each other.

use super::target::Stage;
use super::types::{BOOL, Scalar, UINT};
use super::value::Expr;
use super::variables::{Access, Home, Var};
use super::{Effects, Generator};
use crate::Features;

const RELATIONS: [&str; 6] = ["<", ">", "<=", ">=", "==", "!="];

type Form = fn(&mut Generator, u32) -> Option<Expr>;

const FORMS: &[(u32, Form)] = &[
    (16, |g, _| g.flag()),
    (12, |g, _| g.repeat(BOOL).map(|earlier| g.correlate(earlier))),
    (20, |g, _| g.range_test()),
    (18, |g, depth| Some(g.bit_test(depth))),
    (16, |g, depth| Some(g.comparison(1, depth))),
    (12, |g, depth| g.logic(depth.checked_sub(1)?)),
    (5, |g, depth| g.vote(depth.checked_sub(1)?)),
    (3, |g, depth| g.reduction(depth)),
    (1, |g, _| Some(g.constant(BOOL))),
];

impl Generator<'_, '_> {
    pub(super) fn condition(&mut self, depth: u32) -> Expr {
        self.remembering(|g| g.attempt(FORMS, |g, form| form(g, depth)).unwrap_or_else(|| g.bit_test(0)))
    }

    /// The condition of a branch, and whether the whole group agrees on it.
    pub(super) fn branch_condition(&mut self) -> (Expr, bool) {
        if let Some(test) = self.choose.percent(75).then(|| self.signpost()).flatten() {
            return (test, false);
        }
        if let Some(test) = self.choose.percent(20).then(|| self.lane_test()).flatten() {
            return (test, false);
        }
        let ban = if self.choose.percent(25) { Effects::VARYING } else { Effects::empty() };
        let depth = self.choose.pick(&[0, 0, 1, 1, 2]);
        let (condition, effects) = self.tracking(|g| g.banning(ban, |g| g.condition(depth)));
        (condition, !effects.contains(Effects::VARYING))
    }

    fn flag(&mut self) -> Option<Expr> {
        let at = self.pick_var(Access::Read, |var| var.ty == BOOL.into() && var.home == Home::Local)?;
        let flag = Expr::atom(self.vars[at].name.clone(), BOOL);
        Some(if self.choose.percent(25) { flag.not() } else { flag })
    }

    /// `condition`, its opposite, or the same operands in another relation.
    pub(super) fn correlate(&mut self, condition: Expr) -> Expr {
        match self.choose.below(10) {
            0..=5 => condition,
            6 | 7 => condition.not(),
            _ => {
                let mut present = RELATIONS.iter().map(|relation| format!(" {relation} "));
                let Some(old) = present.find(|old| condition.text.contains(old)) else {
                    return condition;
                };
                // Equality binds less tightly than order, which matters only between two relations.
                let new = format!(" {} ", self.choose.pick(&RELATIONS));
                // After a division, the relation may be the one that keeps its divisor from zero.
                let ahead = condition.text.split(&old).next().unwrap_or_default();
                if ahead.contains(" / (") || ahead.contains(" % (") {
                    return condition;
                }
                Expr { text: condition.text.replacen(&old, &new, 1), ..condition }
            }
        }
    }

    /// A counter, or another variable of known range, against a constant in or just outside it.
    fn range_test(&mut self) -> Option<Expr> {
        let at = self.pick_var(Access::Read, |var| var.max.is_some() && var.as_expr().is_some())?;
        Some(self.compare_in_range(self.vars[at].as_expr()?))
    }

    pub(super) fn compare_in_range(&mut self, value: Expr) -> Expr {
        let max = value.bound.max as u32;
        let inside = self.choose.between(0, max);
        let limit = self.choose.pick(&[0, 1, inside, inside, inside, max, max.saturating_sub(1), max + 1]);
        let limit = Expr::number(value.ty.scalar, limit.into());
        self.relate(value, limit)
    }

    fn bit_test(&mut self, depth: u32) -> Expr {
        let value = self.expr(UINT, depth.min(1)).operand();
        let text = match self.choose.below(4) {
            0 => format!("({value} & 3u) {} {}u", self.choose.pick(&RELATIONS), self.choose.between(1, 2)),
            1 => format!("{value} % 3u {} {}u", self.choose.pick(&["==", "!="]), self.choose.below(3)),
            _ => format!("({value} & {}u) {} 0u", self.choose.pick(&[1, 1, 2, 4, 5]), self.choose.pick(&["!=", "=="])),
        };
        Expr::loose(text, BOOL)
    }

    pub(super) fn comparison(&mut self, width: u32, depth: u32) -> Expr {
        let ty = self.any_scalar().by(width);
        let left = self.expr(ty, depth);
        let right = if self.choose.percent(40) { self.constant(ty) } else { self.expr(ty, depth.saturating_sub(1)) };
        // A fast comparison may be rewritten as a difference, which must be exact too.
        let exact = ty.scalar.wraps() || left.bound.plus(right.bound).fits(ty.scalar);
        let (left, right) = if exact { (left, right) } else { (self.settle(left), self.settle(right)) };
        self.relate(left, right)
    }

    pub(super) fn relate(&mut self, left: Expr, right: Expr) -> Expr {
        let (left, right) = if self.choose.percent(20) { (right, left) } else { (left, right) };
        let text = format!("{} {} {}", left.operand(), self.choose.pick(&RELATIONS), right.operand());
        Expr::loose(text, Scalar::Bool.by(left.ty.width.max(right.ty.width)))
    }

    /// A value against a constant that it often equals, in several relations at once.
    pub(super) fn on_the_boundary(&mut self) -> Option<()> {
        let scalar = if self.sometimes(Features::FLOATS, 50) { Scalar::F32 } else { self.any_scalar() };
        let ty = scalar.by(if self.sometimes(Features::VECTORS, 65) { self.choose.between(2, 3) } else { 1 });
        let (words, limit) = (Scalar::U32.by(ty.width), self.choose.pick(&[0.0, 0.0, 0.0, 1.0, 3.0, 4.0]));
        let low = |g: &mut Self| {
            let word = g.unknowable(words).unwrap_or_else(|| g.expr(words, 0));
            g.convert(Expr::loose(format!("{} & 3u", word.operand()), words).at_most(3), ty)
        };
        let value = self.declare_known("k", low).as_expr()?;
        self.touch(self.vars.len() - 1, Access::Read);
        let term = |weight: u32| {
            let test = self.relate(value.clone(), Expr::number(scalar, limit));
            format!("{} * {weight}u", test.cast(words))
        };
        let terms = [1, 2, 4].map(term);
        self.mix(Expr::loose(terms.join(" + "), words));
        Some(())
    }

    fn logic(&mut self, depth: u32) -> Option<Expr> {
        let left = self.condition(depth);
        let right = self.banning(Effects::CONVERGED, |g| g.condition(depth));
        Some(match self.choose.below(10) {
            0 => left.not(),
            1 if self.has(Features::MODERN) => {
                Expr::atom(format!("{}({left}, {right})", self.choose.pick(&["and", "or"])), BOOL)
            }
            style => {
                let operator = if style == 2 { "!=" } else { self.choose.pick(&["&&", "||"]) };
                Expr::loose(format!("{} {operator} {}", left.operand(), right.operand()), BOOL)
            }
        })
    }

    pub(super) fn vote(&mut self, depth: u32) -> Option<Expr> {
        let lanes = Effects::WAVE | Effects::VARYING;
        if self.target.model >= 7 && self.sometimes(Features::QUADS, 40) {
            self.perform(lanes | Effects::CONVERGED)?;
            let name = self.choose.pick(&["QuadAny", "QuadAll"]);
            return Some(Expr::atom(format!("{name}({})", self.condition(depth)), BOOL));
        }
        if self.target.stage == Stage::Pixel && self.target.model >= 6 && self.sometimes(Features::DEMOTION, 30) {
            self.perform(Effects::VARYING)?;
            return Some(Expr::atom("IsHelperLane()", BOOL));
        }
        self.has(Features::WAVES).then_some(())?;
        self.perform(lanes)?;
        let text = match self.choose.below(4) {
            0 => "WaveIsFirstLane()".into(),
            1 => format!("WaveActiveAllEqual({})", self.small_uint(1, depth)),
            2 => format!("WaveActiveAnyTrue({})", self.condition(depth)),
            _ => format!("WaveActiveAllTrue({})", self.condition(depth)),
        };
        Some(Expr::atom(text, BOOL))
    }

    fn reduction(&mut self, depth: u32) -> Option<Expr> {
        self.has(Features::VECTORS).then(|| {
            let width = self.choose.between(2, 4);
            let components = self.comparison(width, depth.saturating_sub(1));
            Expr::atom(format!("{}({components})", self.choose.pick(&["any", "all"])), BOOL)
        })
    }

    /// A test of a read-only `uint`, and that variable as it is known to be where the test holds.
    /// What is safe only under the test must not be moved out from under it.
    pub(super) fn guard(&mut self) -> Option<(Expr, Var)> {
        let fixed = |var: &Var| var.ty == UINT.into() && var.home == Home::Local && !var.writable;
        let at = self.pick_var(Access::Read, fixed)?;
        let var = Var { unread: false, ..self.vars[at].clone() };
        Some(if self.sometimes(Features::SIGNED, 20) {
            let (name, ty) = (format!("int({})", var.name), Scalar::I32.by(1).into());
            (Expr::loose(format!("{name} > 0"), BOOL), Var { name, ty, nonzero: true, ..var })
        } else if self.choose.percent(55) {
            let test = format!("{} {} 0u", var.name, self.choose.pick(&["!=", ">"]));
            (Expr::loose(test, BOOL), Var { nonzero: true, ..var })
        } else {
            let len = self.choose.between(2, 4);
            (Expr::loose(format!("{} < {len}u", var.name), BOOL), Var { max: Some(len - 1), ..var })
        })
    }
}
