//! Places: what an expression names, before it is read or written.

use wavecheck_ir::{self as ir, Args, Marks, Op, Space};

use super::Lowerer;
use super::image::Texel;
use super::signature::{Rows, Tree};
use super::types::precision_marks;
use crate::types::{BitRange, Shape, Type};

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Pointer(ir::Value),
    /// A temporary.
    Value(ir::Value),
    Texel(Texel),
    /// An aggregate whose parts lie apart: resources and numbers of a uniform, or the elements of a signature.
    Scattered(Scattered<'a>),
    /// An array or matrix within one signature element.
    Rows(Rows),
    /// A vector whose components each have a pointer.
    Gathered(&'a [ir::Value]),
    /// A `ConstantBuffer` with no descriptor, with the place of what it holds.
    Wrapper(&'a Place<'a>),
    /// A part that has no address, of a place of this type. Writing it reads and writes the whole.
    Part(&'a Place<'a>, Type, Part<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Scattered<'a> {
    pub tree: &'a Tree<'a>,
    /// The array subscripts so far, as one: the descriptor, or the vertex or primitive.
    pub index: Option<ir::Value>,
    pub is_non_uniform: bool,
    /// Where its numbers are, in a constant buffer.
    pub numbers: Option<ir::Value>,
}

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Member(u32),
    Index(ir::Value),
    Picks(&'a [u16]),
    Bits(BitRange),
    /// The same value seen as another type.
    Cast,
    /// The same vector with one component negated or, for a division, inverted.
    Changed(u32, Op),
    /// A stage input, counted from another.
    CountedFrom(ir::SystemValue),
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn part(&self, whole: Place<'a>, ty: Type, part: Part<'a>) -> Place<'a> {
        Place::Part(self.unit.arena.alloc(whole), ty, part)
    }

    pub(super) fn scattered(
        &mut self,
        tree: &'a Tree<'a>,
        ty: Type,
        index: Option<ir::Value>,
        numbers: Option<ir::Value>,
    ) -> Place<'a> {
        self.settle(Scattered { tree, index, is_non_uniform: false, numbers }, ty)
    }

    /// The plain place that a scattered one is, once it has come down to a leaf of its tree.
    fn settle(&mut self, place: Scattered<'a>, ty: Type) -> Place<'a> {
        match *place.tree {
            Tree::Plain => place
                .numbers
                .filter(|_| !matches!(ty, Type::Object(_)))
                .map_or_else(|| Place::Value(self.undef(ty)), Place::Pointer),
            Tree::Resource(slot) => {
                let handle_type = self.ir_type(ty);
                let marks = if place.is_non_uniform { Marks::NON_UNIFORM } else { Marks::empty() };
                Place::Value(self.marked(marks, |this| this.handle(slot, handle_type, place.index)))
            }
            Tree::Element(element) => self.element_place(element, ty, place.index),
            Tree::System(op) => Place::Value(self.system_value(op, ty)),
            Tree::Repeated(_) | Tree::Parts(_) => Place::Scattered(place),
        }
    }

    /// A local copy of a value.
    pub(super) fn spill(&mut self, value: ir::Value) -> ir::Value {
        let pointer = self.b.var(self.b.ty(value));
        self.b.store(pointer, value);
        pointer
    }

    /// A pointer to the place, or else to a copy of it.
    pub(super) fn pointer_to(&mut self, place: Place<'a>, ty: Type) -> ir::Value {
        if let Place::Pointer(pointer) = place {
            return pointer;
        }
        let value = self.load(place, ty);
        self.spill(value)
    }

    pub(super) fn space(&self, pointer: ir::Value) -> Option<Space> {
        self.b.types.as_pointer(self.b.ty(pointer)).map(|pointer| pointer.space)
    }

    /// Field number `index` of a struct of type `ty`.
    pub(super) fn field(&mut self, place: Place<'a>, ty: Type, index: u32) -> Place<'a> {
        let field = self.program.types.fields(ty)[index as usize];
        let member = match place {
            Place::Pointer(pointer) => Place::Pointer(self.b.field(pointer, field.member)),
            Place::Value(value) => Place::Value(self.b.extract(value, field.member)),
            Place::Scattered(whole @ Scattered { tree: Tree::Parts(parts), .. }) => {
                let numbers = whole.numbers.map(|pointer| self.b.field(pointer, field.member));
                self.settle(Scattered { tree: &parts[index as usize], numbers, ..whole }, field.stored_type())
            }
            _ => self.part(place, ty, Part::Member(field.member)),
        };
        field.bits.map_or(member, |bits| self.part(member, field.stored_type(), Part::Bits(bits)))
    }

    /// The type of what `[]` gives, and how many there are.
    pub(super) fn elements(&self, ty: Type) -> (Type, u32) {
        match (ty, self.program.types.as_array(ty)) {
            (_, Some(array)) => (array.element, array.len),
            (Type::Num(scalar, Shape::Matrix(rows, columns)), _) => {
                (Type::Num(scalar, Shape::Vector(columns.into())), rows.into())
            }
            _ => (ty.scalar().map_or(ty, Type::from), ty.shape().count().into()),
        }
    }

    /// An element, row or component of a place of type `ty`.
    pub(super) fn index(&mut self, place: Place<'a>, ty: Type, index: ir::Value) -> Place<'a> {
        let (element, len) = self.elements(ty);
        let known = self.b.func.as_bits(index).map(|at| at as u32).filter(|&at| at < len);
        let is_vector = matches!(ty.numeric(), Some((_, Shape::Scalar | Shape::Vector(_))));
        match (place, known) {
            _ if is_vector && len == 1 => place,
            (Place::Pointer(pointer), _) => Place::Pointer(self.b.op(Op::Access, &[pointer, index])),
            (Place::Value(value), Some(at)) => Place::Value(self.b.extract(value, at)),
            (Place::Value(value), None) if is_vector => Place::Value(self.b.op(Op::ExtractDynamic, &[value, index])),
            (Place::Value(value), None) => {
                let copy = Place::Pointer(self.spill(value));
                self.index(copy, ty, index)
            }
            (Place::Scattered(whole @ Scattered { tree: Tree::Repeated(tree), .. }), _) => {
                let numbers = whole.numbers.map(|pointer| self.b.op(Op::Access, &[pointer, index]));
                let index = Some(whole.index.map_or(index, |outer| self.scaled_sum(outer, len, index)));
                self.settle(Scattered { tree, index, numbers, ..whole }, element)
            }
            (Place::Scattered(whole @ Scattered { tree: Tree::Parts(parts), .. }), Some(at)) => {
                let numbers = whole.numbers.map(|pointer| self.b.field(pointer, at));
                self.settle(Scattered { tree: &parts[at as usize], numbers, ..whole }, element)
            }
            (Place::Rows(rows), _) => self.row_place(rows, ty, index),
            (Place::Gathered(pointers), Some(at)) => Place::Pointer(pointers[at as usize]),
            (Place::Part(&whole, whole_type, Part::Picks(picks)), Some(at)) if is_vector => {
                self.component(whole, whole_type, picks[at as usize])
            }
            (_, Some(at)) => self.part(place, ty, Part::Member(at)),
            (_, None) => self.part(place, ty, Part::Index(index)),
        }
    }

    /// `a * scale + b`, worked out now if both are constant.
    pub(super) fn scaled_sum(&mut self, a: ir::Value, scale: u32, b: ir::Value) -> ir::Value {
        let scaled = match (self.b.func.as_bits(a), self.b.i32(scale)) {
            _ if scale == 1 => a,
            (Some(a), _) => self.b.i32((a as u32).wrapping_mul(scale)),
            (None, scale) => self.b.op(Op::IMul, &[a, scale]),
        };
        match (self.b.func.as_bits(scaled), self.b.func.as_bits(b)) {
            (Some(a), Some(b)) => self.b.i32((a + b) as u32),
            (Some(0), _) => b,
            (_, Some(0)) => scaled,
            _ => self.b.op(Op::IAdd, &[scaled, b]),
        }
    }

    pub(super) fn nth(&mut self, place: Place<'a>, ty: Type, at: u32) -> Place<'a> {
        let index = self.b.i32(at);
        self.index(place, ty, index)
    }

    /// One scalar of a number, counted row by row.
    fn component(&mut self, place: Place<'a>, ty: Type, at: u16) -> Place<'a> {
        let Shape::Matrix(_, columns) = ty.shape() else { return self.nth(place, ty, at.into()) };
        let row = self.nth(place, ty, (at / u16::from(columns)).into());
        self.nth(row, self.elements(ty).0, (at % u16::from(columns)).into())
    }

    pub(super) fn swizzle(&mut self, place: Place<'a>, ty: Type, picks: &'a [u16]) -> Place<'a> {
        match *picks {
            [only] => self.component(place, ty, only),
            _ if matches!(ty.shape(), Shape::Vector(width) if picks.iter().copied().eq(0..width)) => place,
            _ => self.part(place, ty, Part::Picks(picks)),
        }
    }

    /// Whether to touch only the components that a swizzle names, since other threads may use the rest.
    fn is_shared(&self, place: Place<'a>) -> bool {
        match place {
            Place::Pointer(pointer) => {
                matches!(self.space(pointer), Some(Space::Shared | Space::Buffer | Space::Output))
            }
            Place::Rows(_) | Place::Gathered(_) => true,
            _ => false,
        }
    }

    /// A minimum-precision value may lose bits on its way into or out of the thread.
    fn access_marks(&self, pointer: ir::Value, ty: Type) -> Marks {
        let marks = precision_marks(self.program.types.innermost(ty));
        if marks.is_empty() || matches!(self.space(pointer), Some(Space::Local | Space::Private)) {
            Marks::empty()
        } else {
            marks
        }
    }

    pub(super) fn load(&mut self, place: Place<'a>, ty: Type) -> ir::Value {
        match place {
            Place::Pointer(pointer) => self.marked(self.access_marks(pointer, ty), |this| this.b.load(pointer)),
            Place::Value(value) => value,
            Place::Texel(texel) => self.load_texel(texel, ty),
            Place::Wrapper(_) => {
                self.fail(self.pos.unsupported("copying the ConstantBuffer of push constants or of a shader record"));
                self.undef(ty)
            }
            Place::Part(&whole, whole_type, Part::Picks(picks)) if self.is_shared(whole) => {
                let scalar = ty.scalar().map_or(ty, Type::from);
                let places: Vec<Place> = picks.iter().map(|&pick| self.component(whole, whole_type, pick)).collect();
                let components: Args = places.into_iter().map(|place| self.load(place, scalar)).collect();
                self.numeric_from(ty, &components)
            }
            Place::Part(&whole, whole_type, part) => {
                let value = self.load(whole, whole_type);
                self.read_part(value, whole_type, part, ty)
            }
            Place::Scattered(_) | Place::Rows(_) | Place::Gathered(_) => {
                let lowered = self.ir_type(ty);
                let members: Args =
                    self.members(place, ty).into_iter().map(|(place, ty)| self.load(place, ty)).collect();
                if self.has_failed() { self.undef(ty) } else { self.b.construct(lowered, &members) }
            }
        }
    }

    /// The places of the members of the IR value that a place holds.
    pub(super) fn members(&mut self, place: Place<'a>, ty: Type) -> Vec<(Place<'a>, Type)> {
        if self.has_failed() {
            return Vec::new();
        }
        if let Type::Struct(_) = ty {
            let fields = self.program.types.fields(ty).iter().zip(0..).filter(|(field, _)| field.starts_member());
            let member = |(field, index): (&crate::types::Field, u32)| match self.field(place, ty, index) {
                Place::Part(&word, _, Part::Bits(_)) => (word, field.stored_type()),
                other => (other, field.ty.ty),
            };
            return fields.map(member).collect();
        }
        let (element, len) = self.elements(ty);
        (0..len).map(|at| (self.nth(place, ty, at), element)).collect()
    }

    fn read_part(&mut self, whole: ir::Value, whole_type: Type, part: Part<'a>, ty: Type) -> ir::Value {
        match part {
            Part::Member(at) => self.b.extract(whole, at),
            Part::Index(index) => {
                let place = self.index(Place::Value(whole), whole_type, index);
                self.load(place, ty)
            }
            Part::Picks(picks) => self.pick(whole, whole_type, picks, ty),
            Part::Bits(bits) => self.read_bits(whole, whole_type, bits, ty),
            Part::Cast => self.convert(whole, whole_type, ty),
            Part::Changed(at, op) => {
                let old = self.b.extract(whole, at);
                let args = [self.b.float(self.b.ty(old), 1.0), old];
                let new = self.b.op(op, &args[usize::from(op == Op::FNeg)..]);
                self.b.insert(whole, at, new)
            }
            Part::CountedFrom(base) => {
                let ty = self.b.ty(whole);
                let base = self.ports().system_input(base, ty);
                self.b.op(Op::ISub, &[whole, base])
            }
        }
    }

    pub(super) fn store(&mut self, place: Place<'a>, ty: Type, value: ir::Value) {
        match place {
            Place::Pointer(pointer) if !matches!(self.space(pointer), Some(Space::Input | Space::Payload)) => {
                self.marked(self.access_marks(pointer, ty), |this| this.b.store(pointer, value));
            }
            Place::Pointer(_) | Place::Value(_) | Place::Wrapper(_) => {
                self.fail(self.pos.invalid("this cannot be written to"))
            }
            Place::Texel(texel) => self.store_texel(texel, ty, value),
            Place::Part(&whole, whole_type, Part::Picks(picks)) if !matches!(whole, Place::Texel(_)) => {
                let scalar = ty.scalar().map_or(ty, Type::from);
                for (&pick, component) in picks.iter().zip(self.components(value, ty)) {
                    let place = self.component(whole, whole_type, pick);
                    self.store(place, scalar, component);
                }
            }
            Place::Part(&whole, whole_type, part) => {
                let changed = self.with_part(whole, whole_type, part, ty, value);
                self.store(whole, whole_type, changed);
            }
            Place::Scattered(_) | Place::Rows(_) | Place::Gathered(_) => {
                for ((place, ty), at) in self.members(place, ty).into_iter().zip(0..) {
                    let member = self.b.extract(value, at);
                    self.store(place, ty, member);
                }
            }
        }
    }

    /// The value of `whole` with one part replaced.
    fn with_part(
        &mut self,
        whole: Place<'a>,
        whole_type: Type,
        part: Part<'a>,
        ty: Type,
        value: ir::Value,
    ) -> ir::Value {
        let leaves = |ty| self.program.types.contents(ty).leaves;
        // These two are undone by doing them again, and need nothing of the old value.
        if matches!(part, Part::Cast | Part::Changed(..)) && leaves(ty) >= leaves(whole_type) {
            return self.read_part(value, ty, part, whole_type);
        }
        let old = self.load(whole, whole_type);
        match part {
            Part::Member(at) => self.b.insert(old, at, value),
            Part::Bits(bits) => self.write_bits(old, whole_type, bits, value, ty),
            Part::Cast | Part::Changed(..) | Part::CountedFrom(_) => self.overlay(old, whole_type, value, ty),
            Part::Index(index) if self.b.ty(old).is_vector() => self.b.op(Op::InsertDynamic, &[old, value, index]),
            Part::Index(_) | Part::Picks(_) => {
                let copy = Place::Pointer(self.spill(old));
                let target = if let Part::Index(index) = part {
                    self.index(copy, whole_type, index)
                } else {
                    self.part(copy, whole_type, part)
                };
                self.store(target, ty, value);
                self.load(copy, whole_type)
            }
        }
    }
}
