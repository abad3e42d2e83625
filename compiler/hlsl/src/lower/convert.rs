//! Conversions, and taking values apart into scalars and putting them together again.

use wavecheck_ir::{self as ir, Args, Constant, Imm, Op};

use super::Lowerer;
use super::types::precision_marks;
use crate::types::{BitRange, Family, Role, Scalar, Shape, Type};

/// Values that are still to be taken apart, the next one last.
type Pieces = Vec<(ir::Value, Type)>;

impl Lowerer<'_, '_> {
    /// Applies `build` to scalars or vectors, or to each row of matrices.
    pub(super) fn by_rows(
        &mut self,
        args: &[ir::Value],
        mut build: impl FnMut(&mut Self, &[ir::Value]) -> ir::Value,
    ) -> ir::Value {
        let Some(count) = self.row_count(args) else { return build(self, args) };
        let row = |at| {
            let args = self.row_of_each(args, at);
            build(self, &args)
        };
        let rows: Args = (0..count).map(row).collect();
        self.matrix(&rows)
    }

    pub(super) fn row_count(&self, args: &[ir::Value]) -> Option<u32> {
        args.iter()
            .map(|&arg| self.b.ty(arg))
            .find(|ty| matches!(ty, ir::Type::Aggregate(_)))
            .and_then(|ty| self.b.types.member_count(ty))
    }

    pub(super) fn row_of_each(&mut self, args: &[ir::Value], at: u32) -> Args {
        args.iter()
            .map(|&arg| if matches!(self.b.ty(arg), ir::Type::Aggregate(_)) { self.b.extract(arg, at) } else { arg })
            .collect()
    }

    pub(super) fn matrix(&mut self, rows: &[ir::Value]) -> ir::Value {
        let ty = self.b.types.array(self.b.ty(rows[0]), rows.len() as u32);
        self.b.construct(ty, rows)
    }

    /// Converts the components of a scalar or vector.
    fn convert_components(&mut self, value: ir::Value, from: Scalar, to: Scalar) -> ir::Value {
        let (stored_from, stored_to) = (from.stored(), to.stored());
        let marks = precision_marks(from.into()) | precision_marks(to.into());
        let op = match (from.family(), to.family()) {
            _ if stored_from == stored_to && (marks.is_empty() || from == to) => return value,
            _ if stored_from == stored_to => Op::Copy,
            (_, Family::Bool) => {
                let zero = self.b.func.splat(self.b.ty(value), 0);
                let op = if from.is_float() { self.float_not_equal() } else { Op::INe };
                return self.marked(marks, |this| this.b.op(op, &[value, zero]));
            }
            (Family::Bool, Family::Float) => {
                let ty = self.b.ty(value).with_scalar(stored_to);
                let args = [value, self.b.float(ty, 1.0), self.b.float(ty, 0.0)];
                return self.b.op(Op::Select, &args);
            }
            (Family::Float, Family::Float) => Op::FConvert,
            (Family::Float, Family::Signed) => Op::FToS,
            (Family::Float, Family::Unsigned) => Op::FToU,
            (Family::Signed, Family::Float) => Op::SToF,
            (Family::Unsigned, Family::Float) => Op::UToF,
            _ if stored_to.bits() < stored_from.bits() => Op::Trunc,
            (Family::Signed, _) => Op::SExt,
            _ => Op::ZExt,
        };
        self.marked(marks, |this| this.b.convert(op, value, stored_to))
    }

    /// With a NaN, `!=` is true in DXIL and false in DXC's SPIR-V.
    pub(super) fn float_not_equal(&self) -> Op {
        if self.unit.options.spirv { Op::FOrderedNe } else { Op::FNe }
    }

    pub(super) fn convert(&mut self, value: ir::Value, from: Type, to: Type) -> ir::Value {
        match (from.numeric(), to.numeric()) {
            _ if from == to => value,
            (Some((a, a_shape)), Some((b, b_shape))) if a_shape.count() > 1 => {
                let picks: Vec<u16> = (0..b_shape.count()).map(|at| a_shape.source_component(b_shape, at)).collect();
                let cut =
                    if a_shape == b_shape { value } else { self.pick(value, from, &picks, Type::Num(a, b_shape)) };
                if a == b { cut } else { self.by_rows(&[cut], |this, row| this.convert_components(row[0], a, b)) }
            }
            (Some((scalar, shape)), _) if shape.count() == 1 => {
                let only = self.components(value, from)[0];
                self.spread(only, scalar, to)
            }
            // DXC casts bit-fields to one number as the word that holds them.
            _ if let Some(first) = self.program.types.fields(from).first()
                && self.starts_with_bits(from)
                && to.numeric().is_some_and(|(_, shape)| shape.count() == 1) =>
            {
                let word = self.b.extract(value, 0);
                self.convert(word, first.stored_type(), to)
            }
            _ => self.compose(vec![(value, from)], to),
        }
    }

    fn starts_with_bits(&self, ty: Type) -> bool {
        self.program
            .types
            .fields(ty)
            .first()
            .is_some_and(|first| first.bits.is_some() || self.starts_with_bits(first.ty.ty))
    }

    /// A value of type `to` with one scalar in every component.
    pub(super) fn spread(&mut self, value: ir::Value, from: Scalar, to: Type) -> ir::Value {
        let (lowered, contents) = (self.ir_type(to), self.program.types.contents(to));
        if let Some((scalar, shape)) = to.numeric() {
            let converted = self.convert_components(value, from, scalar);
            let row = self.b.broadcast(converted, shape.grid().1);
            return self.b.construct(lowered, &Args::from_elem(row, shape.grid().0.into()));
        }
        if self.b.func.as_bits(value) == Some(0) && !contents.objects {
            return self.b.func.constant(lowered, Constant::Splat(0));
        }
        let members: Args = match (to, self.program.types.as_array(to)) {
            (Type::Object(_), _) => return self.made_of_nothing(to),
            (_, Some(array)) => Args::from_elem(self.spread(value, from, array.element), array.len as usize),
            _ => {
                let fields = self.program.types.fields(to).iter().filter(|field| field.starts_member());
                fields.map(|field| self.spread(value, from, field.stored_type())).collect()
            }
        };
        self.aggregate(lowered, &members)
    }

    fn aggregate(&mut self, ty: ir::Type, members: &[ir::Value]) -> ir::Value {
        self.b.typed(Op::Construct, Imm::None, members, ty)
    }

    /// The scalars of a number, row by row.
    pub(super) fn components(&mut self, value: ir::Value, ty: Type) -> Args {
        let (rows, columns) = ty.shape().grid();
        let mut components = Args::new();
        for at in 0..rows.into() {
            let row = self.row_of_each(&[value], at)[0];
            components.extend((0..columns.into()).map(|column| self.b.extract(row, column)));
        }
        components
    }

    /// A number from its scalars, row by row.
    pub(super) fn numeric_from(&mut self, ty: Type, components: &[ir::Value]) -> ir::Value {
        let (row_type, lowered) = (self.b.ty(components[0]), self.ir_type(ty));
        let row_type = ir::Type::Num(row_type.scalar().unwrap_or(ir::Scalar::I32), ty.shape().grid().1);
        let rows: Args =
            components.chunks(row_type.width().into()).map(|row| self.b.construct(row_type, row)).collect();
        self.b.construct(lowered, &rows)
    }

    /// Some components of a number, as a number of type `to`.
    pub(super) fn pick(&mut self, value: ir::Value, from: Type, picks: &[u16], to: Type) -> ir::Value {
        let is_matrix = |ty: Type| matches!(ty.shape(), Shape::Matrix(..));
        if !is_matrix(from) && !is_matrix(to) {
            return self.b.swizzle(value, picks);
        }
        let columns = from.shape().grid().1;
        let component = |&pick: &u16| {
            let row = self.row_of_each(&[value], (pick / columns).into())[0];
            self.b.extract(row, (pick % columns).into())
        };
        let components: Args = picks.iter().map(component).collect();
        self.numeric_from(to, &components)
    }

    /// A value of type `to` from the first scalars of `parts`.
    pub(super) fn compose(&mut self, mut parts: Pieces, to: Type) -> ir::Value {
        let is_vector = |ty: Type| matches!(ty, Type::Num(_, Shape::Scalar | Shape::Vector(_)));
        let width: usize = parts.iter().map(|part| usize::from(part.1.shape().count())).sum();
        if let Type::Num(scalar, Shape::Vector(count)) = to
            && width == count.into()
            && parts.iter().all(|part| is_vector(part.1))
        {
            let converted: Args =
                parts.iter().map(|&(value, ty)| self.convert(value, ty, ty.with_scalar(scalar))).collect();
            return self.b.construct(ir::Type::Num(scalar.stored(), count), &converted);
        }
        parts.reverse();
        self.take(&mut parts, to)
    }

    /// `whole` with its first scalars replaced by those of `start`.
    pub(super) fn overlay(
        &mut self,
        whole: ir::Value,
        whole_type: Type,
        start: ir::Value,
        start_type: Type,
    ) -> ir::Value {
        let mut pieces = vec![(whole, whole_type)];
        self.take(&mut pieces, start_type);
        pieces.push((start, start_type));
        self.take(&mut pieces, whole_type)
    }

    /// Replaces the next piece with its members.
    fn split(&mut self, pieces: &mut Pieces) {
        let Some((value, ty)) = pieces.pop() else { return };
        let start = pieces.len();
        if let Type::Struct(_) = ty {
            for field in self.program.types.fields(ty).iter().filter(|field| field.takes_value()) {
                let member = self.b.extract(value, field.member);
                let member =
                    field.bits.map_or(member, |bits| self.read_bits(member, field.stored_type(), bits, field.ty.ty));
                pieces.push((member, field.ty.ty));
            }
        } else {
            let (element, len) = self.elements(ty);
            pieces.extend((0..len).map(|at| (self.b.extract(value, at), element)));
        }
        pieces[start..].reverse();
    }

    fn take(&mut self, pieces: &mut Pieces, to: Type) -> ir::Value {
        let leaves = |ty| self.program.types.contents(ty).leaves;
        let is_leaf =
            |ty| matches!(ty, Type::Object(_) | Type::Enum(..) | Type::Pointer(_) | Type::Num(_, Shape::Scalar));
        let lowered = self.ir_type(to);
        if leaves(to) == 0 || self.has_failed() {
            return self.b.func.undef(lowered);
        }
        while let Some(&(value, ty)) = pieces.last() {
            if ty == to || ty.numeric().zip(to.numeric()).is_some_and(|(a, b)| a.1 == b.1) {
                pieces.pop();
                return self.convert(value, ty, to);
            }
            if is_leaf(ty) && is_leaf(to) {
                pieces.pop();
                return self.convert_object(value, ty, to);
            }
            if is_leaf(ty) || (1..=leaves(to)).contains(&leaves(ty)) && !is_leaf(to) {
                break;
            }
            self.split(pieces);
        }
        let members: Args = match to {
            _ if is_leaf(to) => return self.b.func.undef(lowered),
            Type::Struct(_) => self.take_fields(pieces, to),
            _ => {
                let (element, len) = self.elements(to);
                (0..len).map(|_| self.take(pieces, element)).collect()
            }
        };
        if lowered.scalar().is_some() { self.b.construct(lowered, &members) } else { self.aggregate(lowered, &members) }
    }

    fn take_fields(&mut self, pieces: &mut Pieces, ty: Type) -> Args {
        let mut members = Args::new();
        for field in self.program.types.fields(ty) {
            let Some(bits) = field.bits else {
                members.push(self.take(pieces, field.ty.ty));
                continue;
            };
            let word_type = self.ir_type(field.stored_type());
            let word = (!field.starts_member())
                .then(|| members.pop())
                .flatten()
                .unwrap_or_else(|| self.b.func.splat(word_type, 0));
            let value = field.takes_value().then(|| self.take(pieces, field.ty.ty));
            members
                .push(value.map_or(word, |value| self.write_bits(word, field.stored_type(), bits, value, field.ty.ty)));
        }
        members
    }

    /// A heap entry is its index until it meets a type. Other objects convert only to types that lower alike.
    fn convert_object(&mut self, value: ir::Value, from: Type, to: Type) -> ir::Value {
        let lowered = self.ir_type(to);
        if self.program.types.as_object(from).is_some_and(|object| object.kind.role == Role::HeapEntry) {
            let is_sampler = self.program.types.as_object(to).is_some_and(|object| object.kind.shape.is_sampler());
            self.unit.slots.from_heaps[usize::from(is_sampler)].insert(lowered);
            let marks =
                if self.non_uniform_values.contains(&value) { ir::Marks::NON_UNIFORM } else { ir::Marks::empty() };
            return self.marked(marks, |this| this.b.typed(Op::HeapHandle, Imm::None, &[value], lowered));
        }
        if self.b.ty(value) != lowered {
            self.fail(self.pos.unsupported("converting between buffers of row-major and of column-major matrices"));
        }
        value
    }

    /// A bit-field of type `ty`, from the word that holds it.
    pub(super) fn read_bits(&mut self, word: ir::Value, word_type: Type, bits: BitRange, ty: Type) -> ir::Value {
        let lowered = self.b.ty(word);
        let size = lowered.scalar().map_or(32, ir::Scalar::bits);
        let [up, down] =
            [size - bits.offset - bits.width, size - bits.width].map(|count| self.b.func.splat(lowered, count.into()));
        let raised = self.b.op(Op::Shl, &[word, up]);
        let field = self.b.op(if bits.is_signed { Op::AShr } else { Op::LShr }, &[raised, down]);
        self.convert(field, word_type, ty)
    }

    pub(super) fn write_bits(
        &mut self,
        word: ir::Value,
        word_type: Type,
        bits: BitRange,
        value: ir::Value,
        ty: Type,
    ) -> ir::Value {
        let (lowered, value) = (self.b.ty(word), self.convert(value, ty, word_type));
        let mask = (u64::MAX >> (64 - bits.width)) << bits.offset;
        let [offset, inside, outside] = [bits.offset.into(), mask, !mask].map(|bits| self.b.func.splat(lowered, bits));
        let moved = self.b.op(Op::Shl, &[value, offset]);
        let parts = [self.b.op(Op::And, &[word, outside]), self.b.op(Op::And, &[moved, inside])];
        self.b.op(Op::Or, &parts)
    }
}
