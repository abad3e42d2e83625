//! Expressions without side effects whose value is exact, and values of any type built from them.

use super::operators::{ARITHMETIC, CROSS_LANE};
use super::types::{Kind, Num, Scalar, Type};
use super::value::{Bound, Expr, construct, list};
use super::variables::{Access, Grade, Var};
use super::{Effects, Generator};
use crate::Features;

/// Longer expressions are not repeated, or the text would grow exponentially.
const MAX_REPEATED_LEN: usize = 70;

pub(super) type Form = fn(&mut Generator, Num, u32) -> Option<Expr>;

const FORMS: &[(u32, Form)] = &[
    (56, |g, ty, depth| g.operate(ARITHMETIC, ty, depth)),
    (8, |g, ty, _| g.chain(ty)),
    (3, |g, ty, _| g.constant_expression(ty)),
    (12, |g, ty, depth| g.operate(CROSS_LANE, ty, depth)),
    (10, |g, ty, depth| Some(g.leaf(ty, depth + 1))),
    (7, |g, ty, _| g.repeat(ty)),
    (6, |g, ty, depth| Some(g.selection(ty, depth))),
    (6, |g, ty, depth| Some(g.conversion(ty, depth))),
    (8, |g, ty, depth| g.shuffle(ty, depth)),
    (14, |g, ty, depth| g.construction(ty, depth)),
    (3, |g, ty, depth| g.linear_algebra(ty, depth)),
    (6, |g, ty, depth| g.pure_call(ty, Grade::Exact, depth)),
    (4, |g, ty, depth| g.resource_load(ty, depth)),
    (5, |g, ty, _| g.extreme(ty)),
];

impl Generator<'_, '_> {
    /// An expression of type `ty`, nested about `depth` deep.
    pub(super) fn expr(&mut self, ty: Num, depth: u32) -> Expr {
        if ty.scalar == Scalar::Bool {
            return if ty.width == 1 { self.condition(depth) } else { self.comparison(ty.width, depth) };
        }
        self.remembering(|g| match depth {
            0 if let Some(value) = g.choose.percent(15).then(|| g.unknowable(ty)).flatten() => value,
            0 => g.choose.percent(12).then(|| g.repeat(ty)).flatten().unwrap_or_else(|| g.leaf(ty, 0)),
            _ => g.attempt(FORMS, |g, form| form(g, ty, depth - 1)).unwrap_or_else(|| g.leaf(ty, 0)),
        })
    }

    /// The depth for the expression of a statement.
    pub(super) fn any_depth(&mut self) -> u32 {
        self.choose.pick(&[1, 1, 1, 1, 2, 2, 2, 3, 0])
    }

    pub(super) fn remembering(&mut self, write: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let (value, effects) = self.tracking(write);
        if value.text.len() <= MAX_REPEATED_LEN {
            self.history.push((value.clone(), effects));
        }
        value
    }

    /// An earlier expression again. What it reads may have changed since, or may not.
    pub(super) fn repeat(&mut self, ty: Num) -> Option<Expr> {
        let usable = |at: &usize| self.history[*at].0.ty == ty && self.allows(self.history[*at].1);
        let candidates: Vec<usize> = (0..self.history.len()).filter(usable).collect();
        let (value, effects) = self.history[self.choose.recent(&candidates)?].clone();
        self.perform(effects)?;
        Some(value)
    }

    /// A read of a variable, of the same scalar type where there is one, or else a constant.
    pub(super) fn leaf(&mut self, ty: Num, depth: u32) -> Expr {
        let readable = |var: &Var| var.grade != Grade::Rounded;
        let alike = |part: &Type| part.num().is_some_and(|num| num.scalar == ty.scalar && num.width >= ty.width.min(2));
        let any = |part: &Type| part.num().is_some();
        let (style, depth) = (self.choose.below(20), depth.max(self.choose.percent(15).into()));
        let place = if style < 16
            && let Some(at) = self.pick_var(Access::Read, |v| readable(v) && v.ty.holds(&alike))
        {
            self.part(at, Access::Read, depth, &alike)
        } else if style < 19
            && let Some(at) = self.pick_var(Access::Read, readable)
        {
            self.part(at, Access::Read, depth, &any)
        } else {
            return self.constant(ty);
        };
        let (mut text, mut found) = (place.text, place.ty.num().expect("the part is a scalar or vector"));
        if found.width > 1 && ty.width == 1 {
            text += &format!("[{}]", self.index(found.width, depth));
            found.width = 1;
        }
        let value = self.read(place.var, text, found);
        self.convert(value, ty)
    }

    fn selection(&mut self, ty: Num, depth: u32) -> Expr {
        if ty.width == 1 && self.choose.percent(20) {
            // A minimum, a maximum, or something very like one.
            let [a, b] = [(); 2].map(|()| self.banning(Effects::CONVERGED, |g| g.storable(ty, Grade::Exact, 0)));
            let text = format!("({}) ? {} : {}", self.relate(a.clone(), b.clone()), a.operand(), b.operand());
            return Expr::loose(text, ty).within(a.bound.union(b.bound));
        }
        let per_component = ty.width > 1 && self.choose.percent(50);
        let condition = self.expr(Scalar::Bool.by(if per_component { ty.width } else { 1 }), depth);
        // From HLSL 2021 on, each arm runs with only some of the lanes.
        let mut arm = || {
            let constant = self.choose.percent(25);
            self.banning(Effects::CONVERGED, |g| if constant { g.constant(ty) } else { g.expr(ty, depth) })
        };
        let (yes, no) = (arm(), arm());
        let bound = yes.bound.union(no.bound);
        let (yes, no) = if bound.fits(ty.scalar) { (yes, no) } else { (self.settle(yes), self.settle(no)) };
        let bound = yes.bound.union(no.bound);
        if self.has(Features::MODERN) && (per_component || self.choose.percent(30)) {
            Expr::atom(format!("select({condition}, {yes}, {no})"), ty).within(bound)
        } else {
            Expr::loose(format!("{} ? {} : {}", condition.operand(), yes.operand(), no.operand()), ty).within(bound)
        }
    }

    fn conversion(&mut self, ty: Num, depth: u32) -> Expr {
        let scalar = if self.choose.percent(15) { Scalar::Bool } else { self.any_scalar() };
        let value = self.expr(scalar.by(ty.width), depth + 1);
        self.convert(value, ty)
    }

    /// Components of a vector that is computed on the spot.
    fn shuffle(&mut self, ty: Num, depth: u32) -> Option<Expr> {
        self.has(Features::VECTORS).then(|| {
            let source = ty.scalar.by(self.choose.between(2, 4));
            let vector = self.expr(source, depth + 1);
            self.resize(vector, ty.width)
        })
    }

    fn construction(&mut self, ty: Num, depth: u32) -> Option<Expr> {
        (ty.width > 1).then(|| {
            self.assemble(ty, |g, part| {
                let depth = g.choose.between(0, depth);
                let value = g.expr(part, depth);
                g.settle(value)
            })
        })
    }

    /// A vector from a mix of scalars and shorter vectors.
    pub(super) fn assemble(&mut self, ty: Num, mut part: impl FnMut(&mut Self, Num) -> Expr) -> Expr {
        let (mut parts, mut left) = (Vec::new(), ty.width);
        while left > 0 {
            let width = self.choose.between(1, left.min(ty.width - 1).min(4));
            parts.push(part(self, ty.scalar.by(width)));
            left -= width;
        }
        construct(ty, &parts)
    }

    /// `dot`, `cross`, or `mul` of a matrix and a vector.
    fn linear_algebra(&mut self, ty: Num, depth: u32) -> Option<Expr> {
        let scalar = ty.scalar;
        let may_wrap = scalar.kind() == Kind::Unsigned || self.has(Features::SIGNED_OVERFLOW);
        let integers = scalar.wraps() && may_wrap && self.has(Features::NEW_MODELS);
        if !(scalar == Scalar::F32 || integers) || !self.has(Features::VECTORS) || ty.width > 4 {
            return None;
        }
        let inner = self.choose.between(2, 4);
        let vector = |g: &mut Self, width| {
            let value = g.expr(scalar.by(width), depth);
            g.settle(value)
        };
        let text = match ty.width {
            1 => format!("dot({}, {})", vector(self, inner), vector(self, inner)),
            3 if scalar == Scalar::F32 && self.choose.percent(30) => {
                format!("cross({}, {})", vector(self, 3), vector(self, 3))
            }
            _ if !self.has(Features::MATRICES) => return None,
            rows if self.choose.percent(50) => {
                format!("mul({}, {})", self.matrix(rows, scalar.by(inner), Grade::Exact), vector(self, inner))
            }
            _ => format!("mul({}, {})", vector(self, inner), self.matrix(inner, ty, Grade::Exact)),
        };
        let product = scalar.resting().times(scalar.resting()).times(Bound::whole(4.0));
        Some(Expr::atom(text, ty).within(if scalar.wraps() { scalar.resting() } else { product }))
    }

    pub(super) fn matrix(&mut self, rows: u32, row: Num, grade: Grade) -> String {
        let ty = Type::Matrix { rows, row };
        let transposed = Type::Matrix { rows: row.width, row: row.scalar.by(rows) };
        if let Some(source) = self.choose.percent(40).then(|| self.copy_of(&transposed, grade)).flatten() {
            return format!("transpose({source})");
        }
        match self.choose.percent(70).then(|| self.copy_of(&ty, grade)).flatten() {
            Some(source) if row.scalar.kind() == Kind::Unsigned && row.scalar.wraps() && self.choose.percent(50) => {
                let other = self.copy_of(&ty, grade).unwrap_or(source.clone());
                format!("({source} {} {other})", self.choose.pick(&["+", "*", "-"]))
            }
            Some(source) => source,
            None => format!("{ty}({})", list(&(0..rows).map(|_| self.storable(row, grade, 0)).collect::<Vec<_>>())),
        }
    }

    /// A place of type `ty` whose contents may be copied to a variable of `grade`.
    pub(super) fn copy_of(&mut self, ty: &Type, grade: Grade) -> Option<String> {
        let floats = ty.has_floats();
        let fits = |var: &Var| !floats || var.grade == grade || (var.grade, grade) == (Grade::Exact, Grade::Rounded);
        self.place_of(ty, Access::Read, fits).map(|place| place.text)
    }

    /// A scalar or vector that may be stored in a variable of `grade`.
    pub(super) fn storable(&mut self, ty: Num, grade: Grade, depth: u32) -> Expr {
        match grade {
            Grade::Rounded if ty.scalar.is_float() => self.rounded_value(ty, depth),
            // Its bits will be read, and fast arithmetic leaves the sign of a zero open.
            Grade::Raw if ty.scalar.is_float() => {
                let whole = self.expr(Scalar::U32.by(ty.width), depth);
                let small = self.fit(whole, Bound::whole(255.0));
                self.cast_across(&small, ty)
            }
            _ => {
                let value = self.expr(ty, depth);
                self.settle(value)
            }
        }
    }

    /// An expression of any type for a variable of `grade`. An array needs a source to copy.
    pub(super) fn value(&mut self, ty: &Type, grade: Grade, depth: u32) -> Option<String> {
        match ty {
            Type::Num(num) => Some(self.storable(*num, grade, depth).text),
            Type::Matrix { rows, row } => Some(self.matrix(*rows, *row, grade)),
            Type::Array(..) => self.copy_of(ty, grade),
            Type::Struct(_) => {
                let may_cast = self.has(Features::STRUCT_CASTS);
                let copy = (self.choose.percent(85) || !may_cast).then(|| self.copy_of(ty, grade)).flatten();
                copy.or_else(|| may_cast.then(|| format!("({ty}){}", self.small_uint(7, 0).operand())))
            }
        }
    }

    /// What may follow the `=` of a declaration: a value, or a list of the parts.
    pub(super) fn initialiser(&mut self, ty: &Type, grade: Grade, depth: u32) -> String {
        let whole = !matches!(ty, Type::Array(..) | Type::Struct(_)) || self.choose.percent(35);
        if let Some(value) = whole.then(|| self.value(ty, grade, depth)).flatten() {
            return value;
        }
        let parts: Vec<Type> = match ty {
            Type::Struct(def) => def.fields.iter().map(|field| field.ty.clone()).collect(),
            Type::Array(element, len) => vec![(**element).clone(); *len as usize],
            _ => unreachable!("other types always have a value"),
        };
        let gathered = self.choose.percent(30).then(|| self.gather(&parts, grade)).flatten();
        let parts = gathered.unwrap_or_else(|| parts.iter().map(|part| self.initialiser(part, grade, 0)).collect());
        format!("{{ {} }}", list(&parts))
    }

    /// Neighbouring parts of one variable, mostly in order: a copy in all but name, or nearly one.
    fn gather(&mut self, parts: &[Type], grade: Grade) -> Option<Vec<String>> {
        let ty = parts[0].num().filter(|_| parts.iter().all(|part| *part == parts[0]))?;
        let suits = |var: &Var| var.ty.num().is_none() && (var.grade == grade || !ty.scalar.is_float());
        let at = self.pick_var(Access::Read, |var| suits(var) && var.ty.leaves().iter().any(|leaf| leaf.1 == ty))?;
        let root = self.root(at, Access::Read, 1);
        let paths: Vec<_> = root.ty.leaves().into_iter().filter(|leaf| leaf.1 == ty).collect();
        let shift = usize::from(self.choose.percent(25));
        Some((0..parts.len()).map(|i| format!("{}{}", root.text, paths[(i + shift) % paths.len()].0)).collect())
    }
}
