//! Blocks, the table of statement kinds, and the statements that declare and assign.

use super::types::{BOOL, Kind, Num, Scalar, Type, UINT};
use super::value::{Bound, Expr};
use super::variables::{Access, Grade, Home, Var};
use super::{Effects, Generator};
use crate::Features as F;
use crate::choices::Choices;

/// Constructs are not nested deeper than this.
const MAX_NESTING: usize = 5;

pub(super) type Statement = fn(&mut Generator) -> Option<()>;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Simple,
    /// It holds other statements.
    Compound,
}
use Shape::*;

#[rustfmt::skip]
const KINDS: &[(u32, F, Shape, Statement)] = &[
    (12, F::empty(), Simple, |g| g.declare_any()),
    (16, F::empty(), Simple, |g| g.assign()),
    (11, F::empty(), Simple, |g| g.update()),
    (5, F::empty(), Simple, |g| g.declare_fixed()),
    (5, F::empty(), Simple, |g| g.declare_flag()),
    (6, F::empty(), Simple, |g| g.set_constant()),
    (6, F::empty(), Simple, |g| g.declare_copy()),
    (6, F::empty(), Simple, |g| g.rotate()),
    (8, F::empty(), Simple, |g| g.assign_where(|var| var.home != Home::Local)),
    (4, F::empty(), Simple, |g| g.observe_any()),
    (8, F::empty(), Simple, |g| g.declare_cross_lane()),
    (20, F::empty(), Simple, |g| g.algebra()),
    (14, F::ROUNDING, Simple, |g| g.declare_rounded()),
    (3, F::ROUNDING.union(F::PRECISE).union(F::PRECISE_BITS), Simple, |g| g.declare_precise_bits()),
    (24, F::ROUNDING.union(F::PRECISE).union(F::PRECISE_BITS), Simple, |g| g.special_values()),
    (2, F::FLOATS, Simple, |g| g.split_float()),
    (2, F::CLASSES.union(F::MODERN), Simple, |g| g.bit_fields()),
    (18, F::FUNCTIONS, Simple, |g| g.call_statement()),
    (7, F::ATOMICS, Simple, |g| g.atomic()),
    (4, F::BYTE_BUFFERS, Simple, |g| g.byte_store()),
    (6, F::empty(), Simple, |g| g.local_resource()),
    (10, F::HEAP, Simple, |g| g.local_resource()),
    (16, F::RARE_RESOURCES, Simple, |g| g.use_rarity()),
    (10, F::COUNTERS, Simple, |g| g.count()),
    (3, F::BARRIERS, Simple, |g| g.barrier()),
    (24, F::DISCARD, Simple, |g| g.discard()),
    (1, F::MESH_STAGES, Simple, |g| g.set_mesh_counts()),
    (3, F::ROUNDING, Compound, |g| g.chosen_by_floats()),
    (70, F::ROUNDING.union(F::TEXTURES), Compound, |g| g.sampling()),
    (5, F::empty(), Compound, |g| g.overwrite()),
    (2, F::empty(), Simple, |g| g.lookup_switch()),
    (10, F::BARRIERS, Compound, |g| g.exchange()),
    (7, F::empty(), Compound, |g| g.revisit()),
    (12, F::empty(), Compound, |g| g.interleave()),
    (4, F::empty(), Compound, |g| g.echo()),
    (16, F::WAVES, Compound, |g| g.lanes_again()),
    (16, F::empty(), Compound, |g| g.branch()),
    (11, F::empty(), Compound, |g| g.correlated_branches()),
    (4, F::empty(), Compound, |g| g.twin_arms()),
    (4, F::empty(), Compound, |g| g.guarded()),
    (6, F::empty(), Compound, |g| g.late_initialisation()),
    (9, F::empty(), Compound, |g| g.used_in_one_arm()),
    (24, F::DERIVATIVES, Compound, |g| g.used_in_one_arm()),
    (6, F::empty(), Compound, |g| g.switch()),
    (14, F::empty(), Compound, |g| g.counted_loop()),
    (6, F::empty(), Compound, |g| g.open_loop()),
    (14, F::empty(), Compound, |g| g.invariant_loop()),
    (2, F::empty(), Compound, |g| g.long_loop()),
    (3, F::WAVES, Compound, |g| g.waterfall()),
    (14, F::empty(), Compound, |g| g.maze()),
    (12, F::ROUNDING, Simple, |g| g.edge_floats()),
    (10, F::FLOATS, Simple, |g| g.fold_floats()),
    (6, F::empty(), Simple, |g| g.across_widths()),
    (20, F::INT_64.union(F::BITS_16), Simple, |g| g.across_widths()),
    (3, F::empty(), Simple, |g| g.same_bits()),
    (4, F::MATRICES.union(F::FLOATS), Simple, |g| g.matrix_algebra()),
    (2, F::RARE_RESOURCES, Simple, |g| g.measure_resource()),
    (6, F::GROUPSHARED.union(F::BARRIERS), Compound, |g| g.announce()),
    (16, F::IMAGES, Simple, |g| g.use_image()),
    (4, F::BYTE_BUFFERS.union(F::ATOMICS), Simple, |g| g.byte_atomic()),
    (4, F::BYTE_BUFFERS.union(F::MODERN), Simple, |g| g.load_any_bytes()),
    (20, F::PRIMITIVE_STAGES, Simple, |g| g.emit()),
    (24, F::RAY_STAGES, Simple, |g| g.call_other_stage()),
    (24, F::RAY_QUERIES, Simple, |g| g.ray_query()),
    (24, F::ADDRESSES, Simple, |g| g.use_address()),
    (10, F::empty(), Simple, |g| g.on_the_boundary()),
    (14, F::VECTORS, Simple, |g| g.by_component()),
    (20, F::ROUNDING, Simple, |g| g.rounded_algebra()),
    (20, F::ROUNDING.union(F::DOUBLES), Simple, |g| g.rounded_algebra()),
    (8, F::ROUNDING.union(F::PRECISE), Simple, |g| g.precise_by_detour()),
    (7, F::ARRAYS, Compound, |g| g.snapshot()),
    (3, F::empty(), Compound, |g| g.near_twins()),
    (5, F::empty(), Compound, |g| g.buried_store()),
    (4, F::empty(), Compound, |g| g.loop_with_odd_trip()),
    (7, F::WAVES, Compound, |g| g.parting_loop()),
];

/// One program's weights for the kinds of statement: each is left out, kept or favoured.
pub(super) fn draw_weights(choose: &mut Choices, features: F) -> Vec<u32> {
    let weight = |&(weight, needs, ..): &(u32, F, _, _)| {
        weight * choose.pick(&[1, 1, 1, 1, 1, 1, 0, 3]) * u32::from(features.contains(needs))
    };
    KINDS.iter().map(weight).collect()
}

impl Generator<'_, '_> {
    /// Up to `count` statements in the current scope.
    pub(super) fn statements(&mut self, count: u32) {
        for _ in 0..count {
            if self.body.budget == 0 || self.choose.is_exhausted() {
                break;
            }
            self.statement(true);
        }
    }

    /// One statement, whatever is left of the budget.
    pub(super) fn statement(&mut self, may_nest: bool) {
        let outer = self.choose.open();
        self.body.budget = self.body.budget.saturating_sub(1);
        self.body.cost += self.body.repeats;
        if self.carried.is_empty() {
            let may_nest = may_nest && self.depth < MAX_NESTING && self.body.budget > 0;
            let options = KINDS.iter().zip(&self.statement_weights).filter(|(kind, _)| may_nest || kind.2 == Simple);
            let options: Vec<_> = options.map(|(kind, &weight)| (weight, kind.3)).collect();
            self.attempt(&options, |g, write| write(g)).or_else(|| self.assign());
        } else {
            self.passage(may_nest);
        }
        self.choose.resume(outer);
    }

    /// The contents of a pair of braces: at least one statement, and all its variables observed.
    pub(super) fn block(&mut self, most: u32) {
        let first = self.vars.len();
        let count = self.choose.between(0, most - 1);
        self.statement(true);
        self.statements(count);
        self.observe_from(first);
    }

    pub(super) fn declare(&mut self, var: Var, value: &str) {
        let precise = self.precision(&var.ty, var.grade);
        self.line(format!("{precise}{} = {value};", var.ty.declare(&var.name)));
        self.vars.push(var);
    }

    pub(super) fn declare_any(&mut self) -> Option<()> {
        let ty = self.any_type();
        self.declare_new(ty, Grade::Exact);
        Some(())
    }

    /// Declares a writable variable, and returns its name.
    pub(super) fn declare_new(&mut self, ty: Type, grade: Grade) -> String {
        let depth = self.any_depth();
        let value = self.initialiser(&ty, grade, depth);
        let name = self.fresh("v");
        self.declare(Var { grade, ..Var::mutable(name.clone(), ty) }, &value);
        name
    }

    /// Declares a read-only variable, of which whatever is known of its value stays true.
    pub(super) fn declare_known(&mut self, prefix: &str, write: impl FnOnce(&mut Self) -> Expr) -> Var {
        let (value, effects) = self.tracking(write);
        let value = self.settle(value);
        let max = (value.ty == UINT && value.bound.max < 256.0).then_some(value.bound.max as u32);
        let uniform = !effects.contains(Effects::VARYING);
        let var = Var { uniform, max, unread: true, ..Var::new(self.fresh(prefix), value.ty) };
        self.declare(var.clone(), &value.text);
        var
    }

    /// A small number, often uniform: a loop bound, an index, or a divisor that may be zero.
    pub(super) fn declare_fixed(&mut self) -> Option<()> {
        let ban = if self.choose.percent(40) { Effects::VARYING } else { Effects::empty() };
        let max = self.choose.pick(&[3, 3, 7, 1, 2, 4]);
        self.declare_known("k", |g| g.banning(ban, |g| g.small_uint(max, 1)));
        let var = self.vars.last_mut()?;
        // A variable that is only ever assigned in uniform flow stays uniform.
        if var.uniform && self.choose.percent(25) {
            (var.writable, var.max) = (true, None);
        }
        Some(())
    }

    pub(super) fn declare_flag(&mut self) -> Option<()> {
        if self.choose.percent(60) {
            self.declare_known("c", |g| g.branch_condition().0);
        } else {
            let ty = if self.choose.percent(50) { BOOL } else { self.any_scalar().by(1) };
            let (name, value) = (self.fresh("v"), self.constant(ty));
            self.declare(Var::mutable(name, ty), &value.text);
        }
        Some(())
    }

    /// A wave op, quad op or derivative on a line of its own, where control flow can get at it.
    pub(super) fn declare_cross_lane(&mut self) -> Option<()> {
        let scalar = if self.sometimes(F::DERIVATIVES, 60) { Scalar::F32 } else { self.any_scalar() };
        let ty = scalar.by(self.short_width());
        let value = self.operate(super::operators::CROSS_LANE, ty, 0)?;
        let (value, name) = (self.settle(value), self.fresh("w"));
        self.declare(Var::mutable(name, ty), &value.text);
        Some(())
    }

    /// A copy of a variable or of a part of one, which the source's later changes must not reach.
    pub(super) fn declare_copy(&mut self) -> Option<()> {
        let aggregate = self.choose.percent(70);
        self.declare_part_of(|var| var.ty.num().is_none() == aggregate)
    }

    pub(super) fn declare_part_of(&mut self, test: impl Fn(&Var) -> bool) -> Option<()> {
        let at = self.pick_var(Access::Read, test)?;
        let source =
            if self.choose.percent(50) { self.root(at, Access::Read, 2) } else { self.any_part(at, Access::Read) };
        let (grade, writable) = (self.vars[at].grade, self.choose.percent(50));
        let var = Var { grade, writable, ..Var::mutable(self.fresh("v"), source.ty) };
        self.declare(var, &source.text);
        Some(())
    }

    /// Runs `write` for a statement that assigns to a variable passing `test`.
    fn writing(
        &mut self,
        test: impl Fn(&Var) -> bool,
        write: impl FnOnce(&mut Self, usize) -> Option<()>,
    ) -> Option<()> {
        let at = self.pick_var(Access::Write, test)?;
        let ban = if self.vars[at].uniform { Effects::VARYING } else { Effects::empty() };
        self.banning(ban, |g| write(g, at))?;
        self.touch(at, Access::Write);
        Some(())
    }

    fn assign_to(&mut self, at: usize) -> Option<()> {
        let place = self.any_part(at, Access::Write);
        let depth = self.any_depth();
        let value = self.value(&place.ty, self.vars[at].grade, depth)?;
        self.store(&place.text, &place.ty, &value);
        Some(())
    }

    pub(super) fn store(&mut self, place: &str, ty: &Type, value: &str) {
        if value != place || ty.num().is_some() || self.has(F::SELF_COPIES) {
            self.line(format!("{place} = {value};"));
        }
    }

    pub(super) fn assign_where(&mut self, test: impl Fn(&Var) -> bool) -> Option<()> {
        self.writing(|var| !var.is_checksum() && test(var), Self::assign_to)
    }

    pub(super) fn assign(&mut self) -> Option<()> {
        self.assign_where(|_| true).or_else(|| self.update())
    }

    /// Two stores to one place. Whether the first is dead depends on what comes between.
    fn overwrite(&mut self) -> Option<()> {
        let in_memory = self.choose.percent(70);
        let suits = |var: &Var| {
            !var.is_checksum() && !var.uniform && (var.home != Home::Local || var.ty.num().is_none()) == in_memory
        };
        let at = self.pick_var(Access::Write, suits)?;
        let (place, grade) = (self.any_part(at, Access::Write), self.vars[at].grade);
        self.fill(&place.text, &place.ty, grade);
        match self.choose.below(4) {
            0 => self.observe(at),
            1 => self.branch()?,
            2 => self.disturb(),
            _ => self.statement(false),
        }
        self.fill(&place.text, &place.ty, grade);
        self.touch(at, Access::Write);
        Some(())
    }

    /// Sets a scalar to a constant, so that a later test of it is known on this path only.
    pub(super) fn set_constant(&mut self) -> Option<()> {
        self.writing(
            |var| var.as_expr().is_some() && !var.is_checksum(),
            |g, at| {
                let value = g.constant(g.vars[at].ty.num()?);
                g.line(format!("{} = {value};", g.vars[at].name));
                Some(())
            },
        )
    }

    /// A new value that depends on the old one, so that it is carried round loops.
    pub(super) fn update(&mut self) -> Option<()> {
        let numeric = |ty: &Type| ty.num().is_some_and(|num| num.scalar != Scalar::Bool);
        self.writing(
            |var| var.ty.holds(&numeric),
            |g, at| {
                let place = g.part(at, Access::Write, 1, &numeric);
                let (ty, grade) = (place.ty.num()?, g.vars[at].grade);
                let statement = match grade {
                    Grade::Raw if ty.scalar.is_float() => return None,
                    Grade::Rounded if ty.scalar.is_float() => {
                        let (half, value) = (Expr::number(ty.scalar, 0.5), g.rounded_value(ty, 1));
                        format!("{0} = {0} * {half} + {1} * {half}", place.text, value.operand())
                    }
                    _ => g.updated(&place.text, ty, g.vars[at].is_checksum()),
                };
                g.line(statement + ";");
                Some(())
            },
        )
    }

    /// An assignment to `place` that reads it. A `lossless` one can be undone.
    fn updated(&mut self, place: &str, ty: Num, lossless: bool) -> String {
        let depth = self.any_depth();
        let overflows = ty.scalar.kind() == Kind::Signed && !self.has(F::SIGNED_OVERFLOW);
        if !ty.scalar.wraps() {
            let step = self.storable(ty, Grade::Exact, depth);
            let sum = Expr::loose(format!("{place} + {}", step.operand()), ty);
            return format!("{place} = {}", self.settle(sum.within(step.bound.plus(ty.scalar.resting()))));
        }
        match self.choose.below(if lossless { 12 } else { 16 }) {
            0 | 1 if !overflows => format!("{place}{}", self.choose.pick(&["++", "--"])),
            2..=8 if !overflows => {
                format!("{place} {}= {}", self.choose.pick(&["+", "+", "-"]), self.expr(ty, depth))
            }
            12 if !overflows => format!("{place} *= {}", self.expr(ty, depth)),
            13 => format!("{place} {}= {}", self.choose.pick(&["&", "|"]), self.expr(ty, depth)),
            14 => {
                format!("{place} {}= {}", self.choose.pick(&["<<", ">>"]), self.shift_count(ty, 0))
            }
            15 => format!("{place} /= {}", self.divisor(ty, 0)),
            _ => format!("{place} ^= {}", self.expr(ty, depth)),
        }
    }

    /// Passes values along between two places: a swap, or a delay by one step.
    fn rotate(&mut self) -> Option<()> {
        let at = self.pick_var(Access::Write, |var| !var.uniform && !var.is_checksum())?;
        let first = self.any_part(at, Access::Write);
        let grade = self.vars[at].grade;
        let partner = |var: &Var| var.grade == grade && !var.uniform && !var.is_checksum() && var.name != first.text;
        let second = self.place_of(&first.ty, Access::Write, partner)?;
        if self.choose.percent(50) {
            let saved = self.fresh("t");
            self.line(format!("{} = {};", first.ty.declare(&saved), first.text));
            self.line(format!("{} = {};", first.text, second.text));
            self.line(format!("{} = {saved};", second.text));
        } else {
            let value = self.value(&first.ty, grade, 1)?;
            self.line(format!("{} = {};", first.text, second.text));
            self.line(format!("{} = {value};", second.text));
        }
        self.touch(first.var, Access::Write);
        self.touch(second.var, Access::Write);
        Some(())
    }

    /// Work for the folder, in plain sight of an output.
    pub(super) fn algebra(&mut self) -> Option<()> {
        for _ in 0..self.choose.between(1, 3) {
            let ty = self.any_scalar().by(if self.choose.percent(50) { 1 } else { self.short_width() });
            let constant = self.choose.percent(if ty.scalar.is_float() { 60 } else { 20 });
            if let Some(value) = if constant { self.constant_expression(ty) } else { self.chain(ty) } {
                let value = self.settle(value);
                self.mix(value);
            }
        }
        Some(())
    }

    /// Looks at a variable in mid-course, not only at the end of its life.
    pub(super) fn observe_any(&mut self) -> Option<()> {
        let at = self.pick_var(Access::Read, |var| var.writable && !var.is_checksum())?;
        self.observe(at);
        Some(())
    }

    /// The intrinsics that return a second result through a parameter.
    fn split_float(&mut self) -> Option<()> {
        let ty = Scalar::F32.by(if self.has(F::SPLIT_VECTORS) { self.short_width() } else { 1 });
        let value = self.storable(ty, Grade::Exact, 1);
        let (first, second) = (self.fresh("v"), self.fresh("v"));
        self.line(format!("{ty} {second};"));
        let result = if self.choose.percent(60) {
            Expr::atom(format!("modf({value}, {second})"), ty)
        } else {
            let mantissa = Expr::atom(format!("frexp(abs({value}) + 1.0f, {second})"), ty);
            let scaled = Expr::loose(format!("{mantissa} * 64.0f"), ty);
            self.settle(scaled.within(Bound { max: 64.0, fraction_bits: 3 }))
        };
        self.line(format!("{ty} {first} = {result};"));
        self.vars.extend([Var::mutable(first, ty), Var::mutable(second, ty)]);
        Some(())
    }

    /// Packs values into the bit-fields of a `Packed`, and reads them from then on.
    fn bit_fields(&mut self) -> Option<()> {
        let name = self.fresh("b");
        self.line(format!("Packed {name} = (Packed)0;"));
        for (field, ty) in [("low", UINT), ("middle", Scalar::I32.by(1)), ("high", UINT)] {
            let value = self.expr(UINT, 1);
            self.line(format!("{name}.{field} = {};", value.cast(ty)));
            self.vars.push(Var { unread: true, ..Var::new(format!("(({ty}){name}.{field})"), ty) });
        }
        Some(())
    }
}
