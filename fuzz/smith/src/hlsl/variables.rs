//! Variables and memory in scope, paths into them, and the checksum that makes them observable.

use super::target::BUFFER_LEN;
use super::types::{Num, Scalar, Type, UINT};
use super::value::{Bound, Expr};
use super::{Effects, Generator};
use crate::Features;

const ROW: u32 = 8;

/// What the floats inside a variable may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grade {
    /// Short binary fractions, on which arithmetic is exact in any order.
    Exact,
    /// Bounded but rounded, so they go to float outputs and decide nothing.
    Rounded,
    /// Any bits at all, so they are only copied or read as integers.
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Group,
    Device,
}

impl Space {
    pub fn write(self) -> Effects {
        Effects::SIDE_EFFECT | if self == Space::Group { Effects::GROUP_WRITE } else { Effects::DEVICE_WRITE }
    }

    pub fn peek(self) -> Effects {
        if self == Space::Group { Effects::GROUP_PEEK } else { Effects::DEVICE_PEEK }
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Local,
    /// A static, a constant, or a member of a constant buffer or of `this`.
    Outer,
    /// A read-only buffer of elements of the variable's type.
    Input,
    /// Writable memory in which each thread owns `slots` elements.
    Owned {
        space: Space,
        slots: u32,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Var {
    pub name: String,
    pub ty: Type,
    pub grade: Grade,
    pub home: Home,
    pub writable: bool,
    /// It has one value across the group.
    pub uniform: bool,
    /// The largest magnitude, where that is less than the type's. Only for read-only integers.
    pub max: Option<u32>,
    pub nonzero: bool,
    /// The length of the array, if this is an array of resources.
    pub bank: Option<u32>,
    /// How many coordinates name one of its elements, which lie in rows of [`ROW`].
    pub coordinates: u32,
    /// The type of the resource, if it is one that a function may be given.
    pub resource: Option<String>,
    /// Nothing has read what was last written to it.
    pub unread: bool,
}

impl Var {
    /// A read-only local that may differ between threads.
    pub fn new(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            grade: Grade::Exact,
            home: Home::Local,
            writable: false,
            uniform: false,
            max: None,
            nonzero: false,
            bank: None,
            coordinates: 1,
            resource: None,
            unread: false,
        }
    }

    /// A local that may be assigned, and whose value must reach an output.
    pub fn mutable(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self { writable: true, unread: true, ..Self::new(name, ty) }
    }

    /// The variable as an expression, if it is a plain scalar or vector.
    pub fn as_expr(&self) -> Option<Expr> {
        let plain = matches!(self.home, Home::Local | Home::Outer) && self.grade == Grade::Exact;
        let value = Expr::atom(self.name.clone(), self.ty.num().filter(|_| plain)?);
        Some(match self.max {
            Some(max) => value.at_most(max),
            None => value,
        })
    }

    /// Overwriting a checksum would hide everything that went into it.
    pub fn is_checksum(&self) -> bool {
        matches!(&*self.name, "h" | "Checksum")
    }

    fn effects(&self, access: Access) -> Effects {
        match (access, self.home) {
            (Access::Read, _) if self.uniform => Effects::empty(),
            (Access::Read, _) => Effects::VARYING,
            (Access::Write, Home::Owned { space, .. }) => space.write(),
            (Access::Write, Home::Outer) => Effects::SIDE_EFFECT,
            (Access::Write, _) if self.uniform => Effects::CONVERGED,
            (Access::Write, _) => Effects::empty(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// A variable, or a part of one.
#[derive(Clone)]
pub(super) struct Place {
    pub text: String,
    pub ty: Type,
    /// The position of the variable in the generator's list.
    pub var: usize,
}

/// The variable, or element of a buffer, that accesses favour for the time being.
pub(super) struct Focus {
    pub root: Place,
    /// Those of computing its index.
    pub effects: Effects,
}

impl Generator<'_, '_> {
    /// Picks a variable that passes `test` and may be accessed here, and records the access.
    pub(super) fn pick_var(&mut self, access: Access, test: impl Fn(&Var) -> bool) -> Option<usize> {
        let usable = |var: &Var| {
            (access == Access::Read || var.writable)
                && (self.body.has_tid || !matches!(var.home, Home::Owned { .. }))
                && self.allows(var.effects(access))
                && test(var)
        };
        let mut candidates: Vec<usize> = (0..self.vars.len()).filter(|&at| usable(&self.vars[at])).collect();
        let focused = self.focus.as_ref().map(|focus| focus.root.var);
        let focused = focused.filter(|at| candidates.contains(at) && self.choose.percent(70));
        let unread = |at: &usize| self.vars[*at].unread;
        if access == Access::Read && self.choose.percent(25) && candidates.iter().any(unread) {
            candidates.retain(unread);
        }
        let chosen = focused.or_else(|| self.choose.recent(&candidates))?;
        self.touch(chosen, access);
        Some(chosen)
    }

    pub(super) fn touch(&mut self, at: usize, access: Access) {
        self.effects |= self.vars[at].effects(access);
        self.vars[at].unread = access == Access::Write;
    }

    /// The variable itself, or one element if it is a buffer.
    pub(super) fn root(&mut self, at: usize, access: Access, depth: u32) -> Place {
        let peeks = |space: Space| access == Access::Read && self.allows(space.peek());
        let is_own = !matches!(self.vars[at].home, Home::Owned { space, .. } if peeks(space));
        if let Some(Focus { root, effects }) = &self.focus
            && (root.var == at && is_own && self.allows(*effects))
            && self.choose.percent(80)
        {
            self.effects |= *effects;
            return root.clone();
        }
        self.new_root(at, access, depth)
    }

    /// As [`Self::root`], with indices of its own. At `depth` 0 they read no memory.
    pub(super) fn new_root(&mut self, at: usize, access: Access, depth: u32) -> Place {
        let Var { mut name, ty, home, bank, coordinates, .. } = self.vars[at].clone();
        if let Some(len) = bank {
            let (index, effects) = self.tracking(|g| g.index(len, depth));
            let varying = effects.contains(Effects::VARYING);
            name += &if varying { format!("[NonUniformResourceIndex({index})]") } else { format!("[{index}]") };
        }
        let index = match home {
            Home::Local | Home::Outer => return Place { text: name, ty, var: at },
            Home::Input => self.input_index(depth),
            Home::Owned { space, slots } if access == Access::Read && self.perform(space.peek()).is_some() => {
                self.foreign_index(slots, depth)
            }
            Home::Owned { slots, .. } => self.own_index(slots, depth),
        };
        let text = match coordinates {
            1 => format!("{name}[{index}]"),
            2 => format!("{name}[uint2(({index}) % {ROW}u, ({index}) / {ROW}u)]"),
            _ => format!("{name}[uint3(({index}) % {ROW}u, ({index}) / {}u, ({index}) / {ROW}u % 2u)]", 2 * ROW),
        };
        Place { text, ty, var: at }
    }

    /// An index below `len`: a constant, a variable known to be in range, or one forced into it.
    pub(super) fn index(&mut self, len: u32, depth: u32) -> String {
        let in_range = |var: &Var| var.ty == UINT.into() && var.max.is_some_and(|max| max < len);
        if self.choose.percent(45)
            && let Some(at) = self.pick_var(Access::Read, in_range)
        {
            return self.vars[at].name.clone();
        }
        if depth > 0 && len > 1 && self.choose.percent(40) {
            return self.small_uint(len - 1, depth - 1).text;
        }
        self.choose.below(len as usize).to_string()
    }

    pub(super) fn input_index(&mut self, depth: u32) -> String {
        if self.body.has_tid && self.choose.percent(50) && self.perform(Effects::VARYING).is_some() {
            return self.choose.pick(&["tid", "tid", "tid + 1u", "tid + 32u", "tid * 2u"]).into();
        }
        let len = self.choose.pick(&[4, 16, BUFFER_LEN]);
        self.index(len, depth)
    }

    /// One of this thread's slots, spelled in several ways so that aliasing is not plain to see.
    pub(super) fn own_index(&mut self, slots: u32, depth: u32) -> String {
        if slots == 1 {
            return "tid".into();
        }
        let slot = self.index(slots, depth);
        let slot = if slot.contains(' ') { format!("({slot})") } else { slot };
        match self.choose.below(10) {
            0 => format!("(tid << {}) | {slot}", slots.ilog2()),
            1 => format!("{slot} + tid * {slots}u"),
            _ => format!("tid * {slots}u + {slot}"),
        }
    }

    fn foreign_index(&mut self, slots: u32, depth: u32) -> String {
        let len = self.target.threads * slots;
        match self.choose.below(4) {
            0 => format!("{}u - tid", len - 1),
            1 => self.index(len, depth),
            _ => format!("(tid * {slots}u + {}u) % {len}u", self.choose.between(1, len - 1)),
        }
    }

    /// Moves `place` one level down, to a part that holds a type passing `test`.
    fn step(&mut self, place: &mut Place, depth: u32, test: &impl Fn(&Type) -> bool) {
        let (path, ty) = match place.ty.clone() {
            Type::Struct(def) => {
                let fields: Vec<_> = def.fields.iter().filter(|field| field.ty.holds(test)).collect();
                let field = self.choose.pick(&fields);
                (format!(".{}", field.name), field.ty.clone())
            }
            Type::Array(element, len) => (format!("[{}]", self.index(len, depth)), (*element).clone()),
            Type::Matrix { rows, row } if test(&row.scalar.by(1).into()) && self.choose.percent(25) => {
                let (r, c) = (self.choose.below(rows as usize), self.choose.below(row.width as usize));
                (format!("._m{r}{c}"), row.scalar.by(1).into())
            }
            // DXC takes no vector as an index, even of one component.
            Type::Matrix { rows, row } if row.width == 1 => (format!("[{}].x", self.index(rows, depth)), row.into()),
            Type::Matrix { rows, row } => (format!("[{}]", self.index(rows, depth)), row.into()),
            Type::Num(num) if num.width > 4 || self.choose.percent(35) => {
                (format!("[{}]", self.index(num.width, depth)), num.scalar.by(1).into())
            }
            Type::Num(num) => (format!(".{}", self.swizzle(num.width, 1, true)), num.scalar.by(1).into()),
        };
        place.text += &path;
        place.ty = ty;
    }

    /// The outermost part of a variable whose type passes `test`. It must have one.
    pub(super) fn part(&mut self, at: usize, access: Access, depth: u32, test: &impl Fn(&Type) -> bool) -> Place {
        let mut place = self.root(at, access, depth);
        while !test(&place.ty) {
            self.step(&mut place, depth, test);
        }
        place
    }

    /// A place of exactly type `ty`, in a variable that passes `test`.
    pub(super) fn place_of(&mut self, ty: &Type, access: Access, test: impl Fn(&Var) -> bool) -> Option<Place> {
        let same = |other: &Type| other == ty;
        let at = self.pick_var(access, |var| test(var) && var.ty.holds(&same))?;
        Some(self.part(at, access, 1, &same))
    }

    /// Any part of a variable, from the whole of it to one component.
    pub(super) fn any_part(&mut self, at: usize, access: Access) -> Place {
        let mut place = self.root(at, access, 2);
        loop {
            match place.ty {
                Type::Num(Num { width: 1, .. }) => return place,
                Type::Num(num) if num.width <= 4 && access == Access::Write && self.choose.percent(20) => {
                    let width = self.choose.between(2, num.width);
                    place.text += &format!(".{}", self.swizzle(num.width, width, true));
                    return Place { ty: num.scalar.by(width).into(), ..place };
                }
                _ if self.choose.percent(35) => return place,
                _ => self.step(&mut place, 2, &|_| true),
            }
        }
    }

    /// The value of the scalar or vector at `text` inside a variable. Raw floats give their bits.
    pub(super) fn read(&self, at: usize, text: String, ty: Num) -> Expr {
        let var = &self.vars[at];
        match (var.grade, ty.scalar) {
            (Grade::Raw, Scalar::F32) => {
                // The low bits of a typical float are all zero.
                let bits = format!("asuint({text})");
                Expr::loose(format!("{bits} ^ ({bits} >> 21)"), Scalar::U32.by(ty.width))
            }
            (Grade::Raw, Scalar::F64) => Expr::atom(format!("Bits{}({text})", ty.width), Scalar::U32.by(ty.width)),
            (Grade::Raw, Scalar::F16) => Expr::atom(format!("asuint16({text})"), Scalar::U16.by(ty.width)),
            _ => Expr::atom(text, ty).within(var.max.map_or(ty.scalar.resting(), |max| Bound::whole(max.into()))),
        }
    }

    /// Makes the variables from position `first` on observable, where nothing else has read them.
    pub(super) fn observe_from(&mut self, first: usize) {
        for at in first..self.vars.len() {
            let var = &self.vars[at];
            // One read of an aggregate leaves most of it unread.
            let partly_read = var.writable && var.ty.num().is_none_or(|num| num.width > 1);
            let rounded = var.grade == Grade::Rounded;
            let is_checksum = var.name == self.body.checksum;
            if !is_checksum && (var.unread || ((partly_read || rounded) && self.choose.percent(60))) {
                self.observe(at);
            }
        }
    }

    pub(super) fn observe(&mut self, at: usize) {
        let mut root = self.root(at, Access::Read, 0);
        // A run-time index keeps the variable in memory, where other passes meet it.
        let is_indexed = |ty: &Type| ty.len().is_some_and(|len| len > 1);
        if root.ty.holds(&is_indexed) && self.choose.percent(30) && self.allows(Effects::VARYING) {
            while !is_indexed(&root.ty) {
                self.step(&mut root, 0, &is_indexed);
            }
            let index = self.small_uint(root.ty.len().unwrap_or(1) - 1, 0);
            root = Place { text: format!("{}[{index}]", root.text), ty: root.ty.element(), ..root };
        }
        self.observe_place(&root);
    }

    pub(super) fn observe_place(&mut self, place: &Place) {
        const MAX_LEAVES: usize = 4;
        let (at, mut leaves) = (place.var, place.ty.leaves());
        self.touch(at, Access::Read);
        while leaves.len() > MAX_LEAVES {
            leaves.remove(self.choose.below(leaves.len()));
        }
        for (path, ty) in leaves {
            let value = self.read(at, format!("{}{path}", place.text), ty);
            if value.ty.scalar.is_float() && self.vars[at].grade == Grade::Rounded {
                self.output_float(value);
            } else {
                self.mix(value);
            }
        }
    }

    /// Folds every component of `value` into the checksum.
    pub(super) fn mix(&mut self, mut value: Expr) {
        let ty = value.ty;
        if ty.scalar.is_float() {
            let scaled = format!("{} * {}", value.operand(), Expr::number(ty.scalar, 4.0));
            value = self.cast_across(&Expr::loose(scaled, ty), Scalar::I32.by(ty.width));
        } else if ty.scalar.bits() == 64 {
            value = Expr::loose(format!("{0} ^ ({0} >> 29)", value.operand()), ty);
        }
        if value.ty.scalar != Scalar::U32 {
            value = value.cast(Scalar::U32.by(ty.width));
        }
        let term = match ty.width {
            1 => value.operand(),
            width if self.has(Features::NEW_MODELS) || width > 4 => {
                let weights: Vec<_> = (0..width).map(|i| Expr::number(Scalar::U32, f64::from(i * 6 + 1))).collect();
                format!("dot({value}, {})", super::value::construct(value.ty, &weights))
            }
            width => {
                let terms: Vec<_> = (0..width).map(|i| format!("{}[{i}] * {}u", value.tight(), i * 6 + 1)).collect();
                terms.join(" + ")
            }
        };
        let checksum = self.body.checksum;
        let statement = match self.choose.below(3) {
            0 => format!("{checksum} += {term};"),
            _ => format!("{checksum} = {checksum} * 31u + {term};"),
        };
        self.line(statement);
    }
}
