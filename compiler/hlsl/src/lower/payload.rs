//! The payload that an amplification shader hands to mesh shaders. Those of rays are laid out the same way.
//!
//! It is a run of scalars that code from another compiler may read, so in DXIL a column-major matrix lies in it by
//! columns. SPIR-V gives a payload no layout.

use wavecheck_ir::{self as ir, Args, BarrierMode, Imm, Op, Space};

use super::Lowerer;
use super::place::Place;
use crate::types::{Qualified, Shape, Type};

impl<'a> Lowerer<'_, 'a> {
    /// The payload of a mesh shader, as a value of type `ty`.
    pub(super) fn read_payload(&mut self, ty: Type) -> ir::Value {
        let stored = self.stored_type(ty.into());
        let pointer = self.b.types.pointer(Space::Payload, stored);
        let pointer = self.b.typed(Op::GetMeshPayload, Imm::None, &[], pointer);
        let (value, wanted) = (self.b.load(pointer), self.ir_type(ty));
        self.turn_matrices(value, ty.into(), wanted)
    }

    /// What `DispatchMesh` is given for the payload at `place`.
    pub(super) fn payload_pointer(&mut self, place: Place<'a>, ty: Type) -> ir::Value {
        let pointer = self.pointer_to(place, ty);
        if !self.lies_by_columns(ty.into()) {
            return pointer;
        }
        // `DispatchMesh` waits for the group's writes, and so must the copy.
        if self.space(pointer) == Some(Space::Shared) {
            self.b.effect(Op::Barrier, Imm::Barrier(BarrierMode::SYNC | BarrierMode::SHARED_FENCE), &[]);
        }
        let (value, stored) = (self.b.load(pointer), self.stored_type(ty.into()));
        let value = self.turn_matrices(value, ty.into(), stored);
        self.spill(value)
    }

    /// Whether it holds a matrix that a payload has by columns.
    fn lies_by_columns(&self, ty: Qualified) -> bool {
        let innermost = self.program.types.innermost(ty.ty);
        match innermost.shape() {
            _ if self.unit.options.spirv => false,
            Shape::Matrix(2.., 2..) => !ty.is_row_major(),
            _ => self.program.types.fields(innermost).iter().any(|field| self.lies_by_columns(field.ty)),
        }
    }

    /// The types of the members of a struct or array.
    fn member_types(&self, ty: Qualified) -> Vec<Qualified> {
        if let Some(array) = self.program.types.as_array(ty.ty) {
            return vec![ty.with_type(array.element); array.len as usize];
        }
        let fields = self.program.types.fields(ty.ty).iter().filter(|field| field.starts_member());
        fields.map(|field| field.ty.with_type(field.stored_type())).collect()
    }

    pub(super) fn stored_type(&mut self, ty: Qualified) -> ir::Type {
        match (ty.ty, self.program.types.as_array(ty.ty)) {
            _ if !self.lies_by_columns(ty) => self.ir_type(ty.ty),
            (Type::Num(scalar, Shape::Matrix(rows, columns)), _) => {
                self.ir_type(Type::Num(scalar, Shape::Matrix(columns, rows)))
            }
            (_, Some(array)) => {
                let element = self.stored_type(ty.with_type(array.element));
                self.b.types.array(element, array.len.max(1))
            }
            _ => {
                let members: Vec<_> = self.member_types(ty).into_iter().map(|ty| self.stored_type(ty)).collect();
                self.b.types.structure(&members)
            }
        }
    }

    /// `value` with its column-major matrices transposed, which gives it type `to`.
    pub(super) fn turn_matrices(&mut self, value: ir::Value, ty: Qualified, to: ir::Type) -> ir::Value {
        if self.has_failed() {
            return self.b.func.undef(to);
        }
        if !self.lies_by_columns(ty) {
            return value;
        }
        let mut members = Args::new();
        if ty.ty.numeric().is_some() {
            let rows: Args = (0..self.row_count(&[value]).unwrap_or(0)).map(|at| self.b.extract(value, at)).collect();
            let column_type = self.b.types.member(to, 0).unwrap_or(to);
            for at in 0..self.b.ty(rows[0]).width().into() {
                let column: Args = rows.iter().map(|&row| self.b.extract(row, at)).collect();
                members.push(self.b.construct(column_type, &column));
            }
        }
        for (member, at) in self.member_types(ty).into_iter().zip(0..) {
            let (value, to) = (self.b.extract(value, at), self.b.types.member(to, at).unwrap_or(to));
            members.push(self.turn_matrices(value, member, to));
        }
        self.b.typed(Op::Construct, Imm::None, &members, to)
    }
}
