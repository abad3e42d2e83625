//! The IR types of HLSL types. A matrix is an array of its rows.

use wavecheck_ir::{self as ir, HandleType, Marks, Shape as ResourceShape};

use super::Lowerer;
use super::layout::Rules;
use crate::types::{Object, Role, Shape, Type};

/// [`Marks::RELAXED`] for work on a minimum-precision type, and for integers the mark that says which 16 bits suffice.
pub(super) fn precision_marks(ty: Type) -> Marks {
    match ty.scalar().filter(|scalar| scalar.is_min_precision()) {
        Some(scalar) if scalar.is_float() => Marks::RELAXED,
        Some(scalar) => Marks::RELAXED | if scalar.is_signed() { Marks::SIGNED } else { Marks::LOSSLESS },
        None => Marks::empty(),
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn ir_type(&mut self, ty: Type) -> ir::Type {
        match ty.numeric() {
            Some((scalar, Shape::Matrix(rows, columns))) => {
                self.b.types.array(ir::Type::Num(scalar.stored(), columns.into()), rows.into())
            }
            Some((scalar, shape)) => ir::Type::Num(scalar.stored(), shape.count()),
            None => self.unit.types.get(&ty).copied().unwrap_or_else(|| {
                let lowered = self.compound_type(ty);
                *self.unit.types.entry(ty).or_insert(lowered)
            }),
        }
    }

    fn compound_type(&mut self, ty: Type) -> ir::Type {
        let types = &self.program.types;
        if let Some(object) = types.as_object(ty) {
            return self.object_type(object);
        }
        if let Some(array) = types.as_array(ty) {
            if array.len == 0 {
                self.fail(self.pos.invalid("an array with no length cannot be copied"));
            }
            let element = self.ir_type(array.element);
            return self.b.types.array(element, array.len.max(1));
        }
        let members = types.fields(ty).iter().filter(|field| field.starts_member());
        let members: Vec<ir::Type> = members.map(|field| self.ir_type(field.stored_type())).collect();
        self.b.types.structure(&members)
    }

    fn object_type(&mut self, object: Object) -> ir::Type {
        let mut handle = HandleType::new(object.kind.shape, object.kind.access);
        match (object.kind.role, handle.shape) {
            (Role::Refused(feature), _) => {
                self.fail(self.pos.unsupported(format_args!("`{}` ({feature})", object.kind.name)))
            }
            (Role::RayQuery(_) | Role::Stream(_) | Role::HeapEntry, _) => return ir::Type::I32,
            (_, ResourceShape::Constant | ResourceShape::Structured) => {
                let placed = self.layout(object.qualified_element(), Rules::of(object.kind, self.unit.options));
                (handle.element, handle.stride) = (
                    Some(placed.layout),
                    if handle.shape == ResourceShape::Structured { placed.stride() } else { placed.size },
                );
            }
            (_, shape) if shape.is_image() => {
                let (scalar, width) = self.program.types.channels(object.element);
                handle.element = Some(self.b.types.packed(scalar.stored(), width));
            }
            _ => {}
        }
        self.b.types.handle(handle)
    }
}
