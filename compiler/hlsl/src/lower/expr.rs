//! Expressions.

use smallvec::SmallVec;
use wavecheck_ir::{self as ir, Imm, Marks, Op};

use super::Lowerer;
use super::globals::variable_marks;
use super::image::Texel;
use super::layout::Rules;
use super::place::{Part, Place, Scattered};
use super::types::precision_marks;
use crate::ast::{BinaryOp, Mods, Step, UnaryOp};
use crate::hir::{ExprKind, Node};
use crate::types::{Family, Scalar, Shape, Type};
use crate::value::Value;

/// The ops of an operator for floats, signed integers and unsigned ones, and whether they take their operands swapped.
fn ops_of(op: BinaryOp) -> ([Op; 3], bool) {
    use Op::*;
    let ops = match op {
        BinaryOp::Add => [FAdd, IAdd, IAdd],
        BinaryOp::Sub => [FSub, ISub, ISub],
        BinaryOp::Mul => [FMul, IMul, IMul],
        BinaryOp::Div => [FDiv, SDiv, UDiv],
        BinaryOp::Rem => [FRem, SRem, URem],
        BinaryOp::Shl => [Shl; 3],
        BinaryOp::Shr => [AShr, AShr, LShr],
        BinaryOp::Lt | BinaryOp::Gt => [FLt, SLt, ULt],
        BinaryOp::Le | BinaryOp::Ge => [FLe, SLe, ULe],
        BinaryOp::Eq => [FEq, IEq, IEq],
        BinaryOp::Ne => [FNe, INe, INe],
        BinaryOp::And | BinaryOp::LogicalAnd => [And; 3],
        BinaryOp::Or | BinaryOp::LogicalOr => [Or; 3],
        BinaryOp::Xor => [Xor; 3],
    };
    (ops, matches!(op, BinaryOp::Gt | BinaryOp::Ge))
}

impl<'a> Lowerer<'_, 'a> {
    /// Evaluates an expression for its effects alone.
    pub(super) fn effects(&mut self, expr: Node<'a>) {
        match expr.kind {
            ExprKind::Comma(items) => items.iter().for_each(|item| self.effects(item)),
            _ => {
                self.place(expr);
            }
        }
    }

    /// The value of an expression. That of a `void` one is never used.
    pub(super) fn expr(&mut self, expr: Node<'a>) -> ir::Value {
        if self.has_failed() {
            return self.undef(expr.ty);
        }
        match expr.kind {
            ExprKind::Constant(values) => {
                self.at(expr.pos);
                self.constant(expr.ty, values)
            }
            ExprKind::Nothing => self.made_of_nothing(expr.ty),
            ExprKind::Convert(_) | ExprKind::Binary(..) | ExprKind::ShortCircuit(..) => self.chain(expr),
            ExprKind::HeapEntry(index) => {
                let (index, is_non_uniform) = self.tracking_uniformity(index);
                self.non_uniform_values.extend(is_non_uniform.then_some(index));
                index
            }
            ExprKind::Compose(items) => {
                let parts = items.iter().map(|item| (self.expr(item), item.ty)).collect();
                self.at(expr.pos);
                self.compose(parts, expr.ty)
            }
            ExprKind::Unary(op, operand) => self.unary(expr, op, operand),
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.choose(expr, condition, |this, arm| this.expr([then, otherwise][arm]))
            }
            ExprKind::Select(condition, then, otherwise) => {
                let args = [condition, then, otherwise].map(|operand| self.expr(operand));
                self.at(expr.pos);
                match condition.ty.shape() {
                    Shape::Matrix(..) => self.by_rows(&args, |this, row| this.b.op(Op::Select, row)),
                    _ => self.b.op(Op::Select, &args),
                }
            }
            ExprKind::Assign(op, target, value) => self.assignment(expr, op, target, value).1,
            ExprKind::Step(step, target) => self.step(expr, step, target).1,
            ExprKind::Call(function, args) => self.call(expr, function, args),
            ExprKind::Intrinsic(intrinsic, args) => self.intrinsic(expr, intrinsic, args),
            ExprKind::Variable(_)
            | ExprKind::This
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Contents(_)
            | ExprKind::Element { .. }
            | ExprKind::Pointee(_)
            | ExprKind::Comma(_) => {
                let place = self.place(expr);
                self.load(place, expr.ty)
            }
        }
    }

    /// The value, and whether a `NonUniformResourceIndex` went into it.
    pub(super) fn tracking_uniformity(&mut self, expr: Node<'a>) -> (ir::Value, bool) {
        let before = self.non_uniform_uses;
        (self.expr(expr), self.non_uniform_uses > before)
    }

    pub(super) fn place(&mut self, expr: Node<'a>) -> Place<'a> {
        let (base, whole) = match expr.kind {
            ExprKind::Variable(id) => {
                self.at(expr.pos);
                return self.variable(id);
            }
            ExprKind::Pointee(address) => {
                let address = self.expr(address);
                self.at(expr.pos);
                return self.at_address(address, expr.ty);
            }
            ExprKind::This if let Some(this) = self.this => return this,
            ExprKind::This => return Place::Value(self.undef(expr.ty)),
            ExprKind::Assign(op, target, value) => return self.assignment(expr, op, target, value).0,
            ExprKind::Step(step, target) if !step.postfix => return self.step(expr, step, target).0,
            ExprKind::Comma(&[ref first @ .., last]) => {
                first.iter().for_each(|item| self.effects(item));
                return self.place(last);
            }
            ExprKind::Convert(base) if !matches!(base.kind, ExprKind::Binary(..) | ExprKind::ShortCircuit(..)) => {
                (base, self.place(base))
            }
            ExprKind::Field(base, _)
            | ExprKind::Index(base, _)
            | ExprKind::Swizzle(base, _)
            | ExprKind::Contents(base)
            | ExprKind::Element { object: base, .. } => (base, self.place(base)),
            _ => return Place::Value(self.expr(expr)),
        };
        self.at(expr.pos);
        match (expr.kind, whole) {
            (ExprKind::Field(_, index), _) => self.field(whole, base.ty, index),
            (ExprKind::Swizzle(_, picks), _) => self.swizzle(whole, base.ty, picks),
            (ExprKind::Index(_, index), _) => {
                let (index, is_non_uniform) = self.tracking_uniformity(index);
                self.at(expr.pos);
                let whole = match whole {
                    Place::Scattered(whole) if is_non_uniform => {
                        Place::Scattered(Scattered { is_non_uniform, ..whole })
                    }
                    other => other,
                };
                self.index(whole, base.ty, index)
            }
            (ExprKind::Contents(_), Place::Wrapper(&contents)) => contents,
            (ExprKind::Contents(_), _) => {
                let (handle, zero) = (self.load(whole, base.ty), self.b.i32(0));
                self.element(handle, base.ty, zero, None)
            }
            (ExprKind::Element { index, level, .. }, _) => {
                let (handle, level, index) =
                    (self.load(whole, base.ty), level.map(|level| self.expr(level)), self.expr(index));
                self.at(expr.pos);
                self.element(handle, base.ty, index, level)
            }
            _ => self.cast_place(whole, base.ty, expr.ty),
        }
    }

    fn cast_place(&mut self, whole: Place<'a>, from: Type, to: Type) -> Place<'a> {
        match (from.numeric(), to.numeric()) {
            (Some((scalar, a)), Some((_, b))) if b.count() < a.count() => {
                let picks = self.unit.arena.alloc_slice_fill_iter((0..b.count()).map(|at| a.source_component(b, at)));
                let cut = self.part(whole, from, Part::Picks(picks));
                if Type::Num(scalar, b) == to { cut } else { self.part(cut, Type::Num(scalar, b), Part::Cast) }
            }
            _ => self.part(whole, from, Part::Cast),
        }
    }

    /// An element of the buffer or texture that has this handle and type.
    pub(super) fn element(
        &mut self,
        handle: ir::Value,
        ty: Type,
        index: ir::Value,
        level: Option<ir::Value>,
    ) -> Place<'a> {
        let Some(object) = self.program.types.as_object(ty) else { return Place::Value(index) };
        if object.kind.shape.is_image() {
            return Place::Texel(Texel { kind: object.kind, image: handle, at: index, level, offset: None });
        }
        let (placed, zero) =
            (self.layout(object.qualified_element(), Rules::of(object.kind, self.unit.options)), self.b.i32(0));
        Place::Pointer(self.b.buffer_ptr(handle, index, zero, placed.layout))
    }

    fn chain(&mut self, mut first: Node<'a>) -> ir::Value {
        let mut links = SmallVec::<[Node; 8]>::new();
        while let Some(operand) = first.chained() {
            links.push(first);
            first = operand;
        }
        let mut value = self.expr(first);
        for link in links.into_iter().rev() {
            value =
                match link.kind {
                    _ if self.has_failed() => self.undef(link.ty),
                    ExprKind::Binary(op, _, right) => {
                        let right_value = self.expr(right);
                        self.at(link.pos);
                        self.binary(op, right.ty, value, right_value)
                    }
                    ExprKind::ShortCircuit(op, _, right) => {
                        let is_or = op == BinaryOp::LogicalOr;
                        self.choose(link, value, |this, arm| {
                            if (arm == 0) == is_or { this.b.bool(is_or) } else { this.expr(right) }
                        })
                    }
                    _ => {
                        self.at(link.pos);
                        self.convert(value, link.chained().map_or(link.ty, |operand| operand.ty), link.ty)
                    }
                };
        }
        value
    }

    /// An `if` whose result is `arm(0)` or `arm(1)`.
    fn choose(
        &mut self,
        expr: Node<'a>,
        condition: ir::Value,
        mut arm: impl FnMut(&mut Self, usize) -> ir::Value,
    ) -> ir::Value {
        let result = if expr.ty == Type::Void { None } else { Some(self.ir_type(expr.ty)) };
        self.at(expr.pos);
        let choice = self.b.if_else(condition, result.as_slice());
        for region in 0..2 {
            self.within(choice, region, |this| {
                let value = arm(this, region);
                this.b.exit(choice, result.map(|_| value).as_slice());
            });
        }
        self.b.func[choice].results.first().copied().unwrap_or(condition)
    }

    /// DXC takes it that scalar signed arithmetic does not overflow.
    fn arithmetic_marks(&self, op: Op, ty: Type) -> Marks {
        let is_signed = matches!(ty.numeric(), Some((scalar, Shape::Scalar)) if scalar.is_signed());
        let may_overflow = matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::INeg);
        precision_marks(ty)
            | if is_signed && may_overflow && !self.unit.options.spirv { Marks::SIGNED } else { Marks::empty() }
    }

    fn unary(&mut self, expr: Node<'a>, op: UnaryOp, operand: Node<'a>) -> ir::Value {
        let value = self.expr(operand);
        let op = match op {
            UnaryOp::Plus => return value,
            UnaryOp::Minus if expr.ty.scalar().is_some_and(Scalar::is_float) => Op::FNeg,
            UnaryOp::Minus => Op::INeg,
            UnaryOp::Not | UnaryOp::Complement => Op::Not,
        };
        self.at(expr.pos);
        self.marked(self.arithmetic_marks(op, expr.ty), |this| this.by_rows(&[value], |this, row| this.b.op(op, row)))
    }

    /// An operator on two values of type `ty`.
    fn binary(&mut self, op: BinaryOp, ty: Type, left: ir::Value, right: ir::Value) -> ir::Value {
        let (scalar, (ops, swapped)) = (ty.scalar().unwrap_or(Scalar::I32), ops_of(op));
        let chosen = match scalar.family() {
            Family::Float if op == BinaryOp::Ne => self.float_not_equal(),
            Family::Float => ops[0],
            Family::Signed => ops[1],
            Family::Unsigned | Family::Bool => ops[2],
        };
        let args = if swapped { [right, left] } else { [left, right] };
        self.marked(self.arithmetic_marks(chosen, ty), |this| {
            this.by_rows(&args, |this, row| {
                let right = if op.is_shift() { this.shift_count(row[1], scalar) } else { row[1] };
                this.b.op(chosen, &[row[0], right])
            })
        })
    }

    /// HLSL takes a shift count modulo the width.
    fn shift_count(&mut self, count: ir::Value, scalar: Scalar) -> ir::Value {
        let bits = if scalar.is_min_precision() && !self.unit.options.spirv { 16 } else { scalar.stored().bits() };
        let (ty, mask) = (self.b.ty(count), u64::from(bits - 1));
        if let Some(known) = self.b.func.as_bits(count) {
            return self.b.func.splat(ty, known & mask);
        }
        let mask = self.b.func.splat(ty, mask);
        self.b.op(Op::And, &[count, mask])
    }

    fn assignment(
        &mut self,
        expr: Node<'a>,
        op: Option<BinaryOp>,
        target: Node<'a>,
        operand: Node<'a>,
    ) -> (Place<'a>, ir::Value) {
        let (mut value, is_non_uniform) = self.tracking_uniformity(operand);
        self.unit.non_uniform.extend(target.root().filter(|_| is_non_uniform));
        let place = self.place(target);
        self.at(expr.pos);
        if let Some(op) = op {
            let old = self.load(place, target.ty);
            let old = self.convert(old, target.ty, operand.ty);
            let new = self.binary(op, operand.ty, old, value);
            value = self.convert(new, operand.ty, target.ty);
        }
        self.assign(target, place, value);
        // A bit-field keeps only some of the bits.
        (place, if let Place::Part(_, _, Part::Bits(_)) = place { self.load(place, target.ty) } else { value })
    }

    fn step(&mut self, expr: Node<'a>, step: Step, target: Node<'a>) -> (Place<'a>, ir::Value) {
        let (place, ty) = (self.place(target), target.ty);
        self.at(expr.pos);
        let one = Value::int(Scalar::I32, 1).convert(ty.scalar().unwrap_or(Scalar::I32));
        let (old, one) = (self.load(place, ty), self.constant(ty, &[one]));
        let new = self.binary(step.op, ty, old, one);
        self.assign(target, place, new);
        (place, if step.postfix { old } else { new })
    }

    /// Whether `target` is in a precise field or output parameter, which have no variable to carry the mark.
    fn is_precise(&self, target: Node<'a>) -> bool {
        match target.kind {
            ExprKind::Field(base, index) => {
                self.program.types.fields(base.ty)[index as usize].ty.mods.contains(Mods::PRECISE)
                    || self.is_precise(base)
            }
            ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Convert(base) => self.is_precise(base),
            ExprKind::Variable(id) => {
                let variable = &self.program.variables[id];
                variable.passing() != crate::hir::Passing::In && !variable_marks(variable).is_empty()
            }
            _ => false,
        }
    }

    /// Stores to the place of `target`.
    pub(super) fn assign(&mut self, target: Node<'a>, place: Place<'a>, value: ir::Value) {
        let value = if self.is_precise(target) { self.made_precise(value) } else { value };
        self.initialise(place, target.ty, value);
    }

    pub(super) fn initialise(&mut self, place: Place<'a>, ty: Type, value: ir::Value) {
        let value = self.with_precise_fields(value, ty);
        self.store(place, ty, value);
    }

    /// A marked copy. It is the copy that goes on, so that an output which gets it is known to be precise.
    fn made_precise(&mut self, value: ir::Value) -> ir::Value {
        self.marked(Marks::PRECISE, |this| this.b.op_with(Op::Copy, Imm::None, &[value]))
    }

    fn with_precise_fields(&mut self, mut value: ir::Value, ty: Type) -> ir::Value {
        if !matches!(ty, Type::Struct(_) | Type::Array(_))
            || !self.program.types.contents(ty).precise_fields
            || self.has_failed()
        {
            return value;
        }
        if let Some(array) = self.program.types.as_array(ty) {
            let element = |at| {
                let element = self.b.extract(value, at);
                self.with_precise_fields(element, array.element)
            };
            let elements: ir::Args = (0..array.len).map(element).collect();
            return self.b.typed(Op::Construct, Imm::None, &elements, self.b.ty(value));
        }
        for field in self.program.types.fields(ty) {
            let is_precise = field.ty.mods.contains(Mods::PRECISE);
            if is_precise || self.program.types.contents(field.ty.ty).precise_fields {
                let member = self.b.extract(value, field.member);
                let member =
                    if is_precise { self.made_precise(member) } else { self.with_precise_fields(member, field.ty.ty) };
                value = self.b.insert(value, field.member, member);
            }
        }
        value
    }
}
