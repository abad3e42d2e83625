//! Stage inputs and outputs: one global for each element of the signature.

use wavecheck_ir::{
    self as ir, Claim, Constant, GlobalId, Interface, Interpolation, Marks, Op, Rate, Space, Stage, SystemValue,
};

use super::locations::{is_built_in, locations_of_row};

use super::place::{Part, Place};
use super::types::precision_marks;
use super::{Lowerer, loc};
use crate::ast::Mods;
use crate::error::Pos;
use crate::hir::BuiltIn;
use crate::limits;
use crate::types::{Qualified, Scalar, Shape, Type};

/// Where the parts of a scattered aggregate are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tree<'a> {
    /// Numbers in a constant buffer.
    Plain,
    /// The resource of a slot.
    Resource(usize),
    Element(Element),
    /// A thread or group id, or whatever else an op gives.
    System(Op),
    /// An array whose subscript goes to the leaves: to pick a descriptor, a vertex or a primitive.
    Repeated(&'a Tree<'a>),
    /// The fields of a struct, or the elements of an array of structs in a signature.
    Parts(&'a [Tree<'a>]),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Element {
    pub global: GlobalId,
    /// Each column of a matrix is a row of the element.
    transposed: bool,
    /// Booleans are held as integers.
    widened: bool,
}

/// An array or matrix that starts at some row of an element.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    element: Element,
    pointer: ir::Value,
    first: ir::Value,
}

/// The op that gives an input, if one does.
fn op_of(value: SystemValue, stage: Stage) -> Option<Op> {
    match value {
        SystemValue::OutputControlPointId if stage == Stage::Hull => Some(Op::GroupIndex),
        _ if !stage.is_dispatched() => None,
        SystemValue::DispatchThreadId => Some(Op::DispatchThreadId),
        SystemValue::GroupThreadId => Some(Op::GroupThreadId),
        SystemValue::GroupId => Some(Op::GroupId),
        SystemValue::GroupIndex => Some(Op::GroupIndex),
        _ => None,
    }
}

/// Whether an input is one for the whole thread, even if it is declared among those of a vertex or patch.
fn is_per_thread(value: SystemValue) -> bool {
    use SystemValue::{DeviceIndex, DomainLocation, DrawIndex, GsInstanceId, PrimitiveId, ViewId};
    matches!(value, PrimitiveId | GsInstanceId | DomainLocation | ViewId | DrawIndex | DeviceIndex)
}

/// One of the entry point's signatures, while it is being laid out.
pub(super) struct Signature {
    space: Space,
    next_location: u32,
    /// The stream that outputs now go to.
    pub stream: u32,
}

impl Signature {
    pub fn new(space: Space) -> Self {
        Signature { space, next_location: 0, stream: 0 }
    }
}

/// What a parameter or field hands down to the parts within it.
#[derive(Clone)]
pub(super) struct Inherited {
    pub pos: Pos,
    pub name: String,
    pub mods: Mods,
    pub rate: Rate,
    /// How many vertices or primitives there are.
    pub count: u32,
}

pub(super) struct Semantic<'a> {
    written: &'a str,
    /// The next index to give out.
    index: u32,
}

impl<'a> Semantic<'a> {
    pub fn parse(written: &'a str) -> Self {
        let stem = Semantic { written, index: 0 }.stem();
        Semantic { written, index: written[stem.len()..].parse().unwrap_or(0) }
    }

    fn stem(&self) -> &'a str {
        self.written.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    fn spelling(&self) -> String {
        if self.index == 0 { self.written.into() } else { format!("{}{}", self.stem(), self.index) }
    }
}

impl<'a> Lowerer<'_, 'a> {
    /// Declares the elements of a parameter or result. A semantic on the outside overrides those within.
    pub(super) fn declare_elements(
        &mut self,
        signature: &mut Signature,
        ty: Qualified,
        semantic: &mut Option<Semantic<'a>>,
        from: &Inherited,
    ) -> Tree<'a> {
        let types = &self.program.types;
        // The outer modifier wins, as in FXC and the reference. DXC's tracker calls its own choice a bug.
        let own =
            if from.mods.intersects(Mods::INTERPOLATION) { Mods::PRECISE } else { Mods::INTERPOLATION | Mods::PRECISE };
        let from = Inherited { mods: from.mods | (ty.mods & own), ..from.clone() };
        if let Some(location) = self.program.vulkan.get(&from.pos).and_then(|vulkan| vulkan.location) {
            signature.next_location = location;
        }
        if let Err(problem) = from.pos.within(
            types.contents(ty.ty).weight,
            limits::SIGNATURE_SIZE,
            "the number of scalars in a stage input or output",
        ) {
            self.fail(problem);
            return Tree::Plain;
        }
        let parts: Vec<Tree> = match (types.innermost(ty.ty), types.as_array(ty.ty)) {
            (Type::Struct(_), Some(array)) => (0..array.len)
                .map(|_| self.declare_elements(signature, ty.with_type(array.element), semantic, &from))
                .collect(),
            (Type::Struct(_), None) => {
                let mut parts: Vec<Tree> = Vec::new();
                for field in types.fields(ty.ty) {
                    let from = Inherited {
                        pos: field.pos,
                        name: if field.is_base() { from.name.clone() } else { field.name.into() },
                        ..from.clone()
                    };
                    let (stored, mut own) =
                        (field.ty.with_type(field.stored_type()), field.semantic.map(Semantic::parse));
                    parts.push(match parts.last() {
                        Some(&word) if !field.starts_member() => word,
                        _ => self.declare_elements(
                            signature,
                            stored,
                            if semantic.is_some() { semantic } else { &mut own },
                            &from,
                        ),
                    });
                }
                parts
            }
            _ => return self.declare_element(signature, ty, semantic, &from),
        };
        Tree::Parts(self.unit.arena.alloc_slice_copy(&parts))
    }

    fn declare_element(
        &mut self,
        signature: &mut Signature,
        ty: Qualified,
        semantic: &mut Option<Semantic<'a>>,
        from: &Inherited,
    ) -> Tree<'a> {
        let leaf = self.program.types.innermost(ty.ty);
        let vulkan = self.program.vulkan.get(&from.pos).copied().unwrap_or_default();
        let mut built_in = match vulkan.built_in {
            Some(BuiltIn::HelperInvocation) if ty.ty == Type::BOOL && signature.space == Space::Input => {
                return Tree::System(Op::IsHelper);
            }
            Some(BuiltIn::HelperInvocation) => {
                self.fail(from.pos.invalid("HelperInvocation is an input of type `bool`"));
                return Tree::Plain;
            }
            Some(BuiltIn::Value(value)) => Some(Semantic::parse(value.semantic())),
            None => None,
        };
        let semantic = if built_in.is_some() { &mut built_in } else { semantic };
        let (Some(semantic), Some((scalar, shape))) =
            (semantic.as_mut(), leaf.numeric().filter(|(_, shape)| shape.grid().1 <= 4))
        else {
            self.ir_type(ty.ty);
            let why = if leaf.numeric().is_some() && semantic.is_none() {
                "needs a semantic"
            } else {
                "cannot be a stage input or output"
            };
            self.fail(from.pos.invalid(format_args!("`{}` {why}", from.name)));
            return Tree::Plain;
        };
        let stage = self.unit.entry.stage;
        let name = semantic.stem().to_ascii_uppercase();
        let system = SystemValue::of(&name);
        let is_input = signature.space == Space::Input;
        let is_for_thread = is_input && system.is_some_and(is_per_thread);
        let rate = if is_for_thread { Rate::Thread } else { from.rate };
        match system.and_then(|value| op_of(value, stage)).filter(|_| is_input) {
            Some(op) if leaf == ty.ty && shape.count() <= 3 => return Tree::System(op),
            _ if is_input && stage.has_groups() && rate == Rate::Thread && !is_for_thread => {
                self.fail(from.pos.invalid(format_args!("this stage has no input {name} of this type")))
            }
            _ => {}
        }
        let spirv = self.unit.options.spirv;
        // In SPIR-V a matrix of one column is a vector.
        let by_columns = if spirv { shape.grid().1 == 1 } else { !ty.is_row_major() };
        let transposed = by_columns && matches!(shape, Shape::Matrix(..));
        let built_in = system.filter(|&value| is_built_in(value, stage, signature.space, rate));
        let widened =
            scalar == Scalar::Bool && !matches!(built_in, Some(SystemValue::IsFrontFace | SystemValue::CullPrimitive));
        let width = if transposed { shape.grid().0 } else { shape.grid().1 };
        let rows = (self.program.types.contents(ty.ty).leaves / u64::from(width)).max(1) as u32;
        let mut lowered = ir::Type::Num(if widened { ir::Scalar::I32 } else { scalar.stored() }, width);
        let locations = rows * locations_of_row(lowered);
        let is_factor = matches!(system, Some(SystemValue::TessFactor | SystemValue::InsideTessFactor));
        if leaf != ty.ty || matches!(shape, Shape::Matrix(..)) || is_factor {
            lowered = self.b.types.array(lowered, rows);
        }
        if rate.is_arrayed() {
            lowered = self.b.types.array(lowered, from.count);
        }
        let spelling = semantic.spelling();
        let index = semantic.index;
        // For SPIR-V, DXC gives the next field the next index, however many rows this one has.
        semantic.index = index.saturating_add(if spirv { 1 } else { rows });
        if let Some(global) = self.declared_by_other_phase(signature.space, &name, index, rate) {
            if self.unit.globals[global].ty != lowered {
                self.fail(from.pos.invalid(format_args!("{spelling} is declared twice, with different types")));
            }
            return Tree::Element(Element { global, transposed, widened });
        }
        let interpolation = match () {
            _ if from.mods.contains(Mods::NO_INTERPOLATION) || !scalar.is_float() || scalar == Scalar::F64 => {
                Interpolation::Flat
            }
            _ if from.mods.contains(Mods::NO_PERSPECTIVE) => Interpolation::NoPerspective,
            _ => Interpolation::Perspective,
        };
        let mut claims = Claim::empty();
        claims.set(Claim::STATED_FOR_VULKAN, vulkan.location.is_some());
        claims.set(Claim::SAMPLE, from.mods.contains(Mods::SAMPLE));
        claims.set(Claim::CENTROID, from.mods & (Mods::CENTROID | Mods::SAMPLE) == Mods::CENTROID);
        let location = match built_in {
            Some(SystemValue::Target) => {
                Some(vulkan.location.unwrap_or(index).saturating_add(vulkan.blend_source.unwrap_or(0)))
            }
            Some(_) => None,
            None => Some(signature.next_location),
        };
        signature.next_location =
            signature.next_location.saturating_add(if built_in.is_some() { 0 } else { locations });
        let interface = Interface {
            semantic: name,
            index,
            location,
            rate,
            interpolation,
            stream: signature.stream,
            claims: claims.into(),
        };
        let precise = from.mods.contains(Mods::PRECISE) && signature.space == Space::Output;
        let global = self.unit.globals.push(ir::Global {
            name: from.name.clone(),
            space: signature.space,
            ty: lowered,
            initial: Constant::Undef,
            marks: precision_marks(leaf) & Marks::RELAXED | if precise { Marks::PRECISE } else { Marks::empty() },
            interface: Some(interface),
            loc: loc(from.pos),
        });
        self.unit.spellings.insert(global, spelling);
        Tree::Element(Element { global, transposed, widened })
    }

    /// The two functions of a hull shader share an element that both declare.
    fn declared_by_other_phase(&self, space: Space, semantic: &str, index: u32, rate: Rate) -> Option<GlobalId> {
        if self.unit.entry.stage != Stage::Hull {
            return None;
        }
        let is_it = |own: &Interface| (own.semantic.as_str(), own.index, own.rate) == (semantic, index, rate);
        let mut globals = self.unit.globals.iter();
        globals
            .find(|(_, global)| global.space == space && global.interface.as_ref().is_some_and(is_it))
            .map(|(id, _)| id)
    }

    pub(super) fn system_value(&mut self, op: Op, ty: Type) -> ir::Value {
        let value = self.b.op(op, &[]);
        let scalar = if op == Op::IsHelper { Scalar::Bool } else { Scalar::U32 };
        self.convert(value, Type::vector(scalar, self.b.ty(value).width()), ty)
    }

    /// The place of an element of type `ty`, for one vertex or primitive if it has several.
    pub(super) fn element_place(&mut self, element: Element, ty: Type, index: Option<ir::Value>) -> Place<'a> {
        let (mut pointer, first) = (self.address(element.global), self.b.i32(0));
        if self.unit.globals[element.global].interface.as_ref().is_some_and(|interface| interface.rate.is_arrayed()) {
            pointer = self.b.op(Op::Access, &[pointer, index.unwrap_or(first)]);
        }
        // A lone tessellation factor is the only row of its element.
        let has_rows = self.b.types.as_pointer(self.b.ty(pointer)).is_some_and(|it| it.pointee.scalar().is_none());
        if has_rows && matches!(ty.numeric(), Some((_, Shape::Scalar | Shape::Vector(_)))) {
            pointer = self.b.op(Op::Access, &[pointer, first]);
        }
        match ty.numeric() {
            Some((_, Shape::Vector(4))) if let Some(change) = self.position_change(element) => {
                self.part(Place::Pointer(pointer), ty, change)
            }
            Some((Scalar::U32 | Scalar::I32, Shape::Scalar)) if let Some(base) = self.base_of(element) => {
                let whole = self.row(element, Place::Pointer(pointer), ty);
                self.part(whole, ty, Part::CountedFrom(base))
            }
            Some((_, Shape::Scalar | Shape::Vector(_))) => self.row(element, Place::Pointer(pointer), ty),
            _ => Place::Rows(Rows { element, pointer, first }),
        }
    }

    /// What Vulkan adds to a vertex's or an instance's number, where an option asks for Direct3D's count.
    fn base_of(&self, element: Element) -> Option<SystemValue> {
        const BASES: [(SystemValue, &str, SystemValue); 2] = [
            (SystemValue::VertexId, "fvk-support-nonzero-base-vertex", SystemValue::StartVertexLocation),
            (SystemValue::InstanceId, "fvk-support-nonzero-base-instance", SystemValue::StartInstanceLocation),
        ];
        let (global, options) = (&self.unit.globals[element.global], self.unit.options);
        let is_drawn = options.spirv && self.unit.entry.stage == Stage::Vertex && global.space == Space::Input;
        let interface = global.interface.as_ref().filter(|_| is_drawn)?;
        BASES.into_iter().find(|row| interface.is(row.0) && options.has(row.1)).map(|row| row.2)
    }

    /// What `-fvk-invert-y` and `-fvk-use-dx-position-w` do to an element.
    fn position_change(&self, element: Element) -> Option<Part<'a>> {
        let (global, options) = (&self.unit.globals[element.global], self.unit.options);
        global.interface.as_ref().filter(|interface| options.spirv && interface.is(SystemValue::Position))?;
        match global.space {
            Space::Output if self.unit.entry.stage != Stage::Hull && options.has("fvk-invert-y") => {
                Some(Part::Changed(1, Op::FNeg))
            }
            Space::Input if self.unit.entry.stage == Stage::Pixel && options.has("fvk-use-dx-position-w") => {
                Some(Part::Changed(3, Op::FDiv))
            }
            _ => None,
        }
    }

    /// Makes a pixel input readable at each of the three vertices.
    pub(super) fn make_per_vertex(&mut self, tree: &Tree) {
        let element = match tree {
            Tree::Element(element) => element,
            Tree::Parts(parts) => return parts.iter().for_each(|part| self.make_per_vertex(part)),
            _ => return,
        };
        let global = &mut self.unit.globals[element.global];
        if let Some(interface) = global.interface.as_mut().filter(|interface| interface.rate == Rate::Thread) {
            (interface.rate, global.ty) = (Rate::Vertex, self.b.types.array(global.ty, 3));
        }
    }

    fn row(&mut self, element: Element, place: Place<'a>, ty: Type) -> Place<'a> {
        if element.widened { self.part(place, ty.with_scalar(Scalar::U32), Part::Cast) } else { place }
    }

    /// An element of an array, or a row of a matrix, of type `ty`.
    pub(super) fn row_place(&mut self, rows: Rows, ty: Type, index: ir::Value) -> Place<'a> {
        let inner = self.elements(ty).0;
        if let (true, Shape::Matrix(height, width)) = (rows.element.transposed, ty.shape()) {
            let cell = |column: u8| {
                let column = self.b.i32(column.into());
                let row = self.scaled_sum(column, 1, rows.first);
                let row = self.b.op(Op::Access, &[rows.pointer, row]);
                if height == 1 { row } else { self.b.op(Op::Access, &[row, index]) }
            };
            let cells: Vec<ir::Value> = (0..width).map(cell).collect();
            let place = if let [only] = cells[..] {
                Place::Pointer(only)
            } else {
                Place::Gathered(self.unit.arena.alloc_slice_copy(&cells))
            };
            return self.row(rows.element, place, inner);
        }
        let (height, width) = self.program.types.innermost(inner).shape().grid();
        let each =
            self.program.types.contents(inner).leaves / u64::from(if rows.element.transposed { height } else { width });
        let first = self.scaled_sum(index, each as u32, rows.first);
        match inner.numeric() {
            Some((_, Shape::Scalar | Shape::Vector(_))) => {
                let pointer = self.b.op(Op::Access, &[rows.pointer, first]);
                self.row(rows.element, Place::Pointer(pointer), inner)
            }
            _ => Place::Rows(Rows { first, ..rows }),
        }
    }
}
