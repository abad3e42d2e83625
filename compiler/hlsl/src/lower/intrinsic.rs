//! Calls of intrinsics and built-in methods: carrying out the action of their table row.

use std::sync::Arc;

use smallvec::SmallVec;
use wavecheck_ir::{self as ir, Args, BarrierMode, Imm, Op, Props, ShaderFlags, Space};

use super::Lowerer;
use super::call::Prepared;
use super::place::{Part, Place};
use super::types::precision_marks;
use crate::ast::Mods;
use crate::hir::{Argument, ExprKind, Node, Passing};
use crate::intrinsics::formula::Math;
use crate::intrinsics::{Action, Form, Intrinsic, tessellation};
use crate::types::{Family, Object, Qualified, Scalar, Type};

/// A call whose arguments have been evaluated.
pub(super) struct Call<'a> {
    pub intrinsic: &'static Intrinsic,
    pub args: &'a [Argument<'a>],
    pub result: Type,
    /// For a method.
    pub object: Option<Object>,
    /// The values of the `in` arguments, a method's object first.
    pub inputs: Args,
    /// The argument that is used in place, if there is one.
    pub reference: Option<(Place<'a>, Type)>,
    /// The component type of the generic parameter.
    pub generic: Scalar,
}

impl<'a> Lowerer<'_, 'a> {
    /// The action gives the result, if there is one, and then the outputs. Any output that it leaves out is a status.
    pub(super) fn intrinsic(
        &mut self,
        expr: Node<'a>,
        intrinsic: &'static Intrinsic,
        args: &'a [Argument<'a>],
    ) -> ir::Value {
        if let Action::AttributeAtVertex = intrinsic.action {
            return self.attribute_at_vertex(expr, args);
        }
        let object = args
            .first()
            .and_then(|first| self.program.types.as_object(first.formal))
            .filter(|_| intrinsic.owner.is_some());
        let prepared = self.prepare(args, object.is_some(), |this, at| match args[at].passing {
            Passing::In => Prepared::Value(this.expr(args[at].expr)),
            _ => Prepared::Place(this.place(args[at].expr)),
        });
        let generic = intrinsic
            .params
            .iter()
            .zip(&args[usize::from(object.is_some())..])
            .find(|(param, _)| matches!(param.form, Form::Generic | Form::Components(_)));
        let generic = generic.and_then(|(_, arg)| arg.formal.scalar()).unwrap_or(Scalar::U32);
        let mut call = Call { intrinsic, args, result: expr.ty, object, inputs: Args::new(), reference: None, generic };
        let mut outputs = SmallVec::<[_; 2]>::new();
        for (arg, prepared) in args.iter().zip(prepared) {
            match prepared {
                Prepared::Value(value) => call.inputs.push(value),
                Prepared::Place(place) if arg.passing == Passing::Reference => {
                    call.reference = Some((place, arg.expr.ty))
                }
                Prepared::Place(place) => outputs.push((arg, place)),
            }
        }
        self.at(expr.pos);
        if self.has_failed() {
            return self.undef(expr.ty);
        }
        let mut values = self.marked(precision_marks(generic.into()), |this| this.act(&call)).into_iter();
        let result = if expr.ty == Type::Void { None } else { values.next() };
        for (arg, place) in outputs {
            let value = values.next().unwrap_or_else(|| self.status());
            let value = self.convert(value, arg.formal, arg.expr.ty);
            self.assign(arg.expr, place, value);
        }
        result.unwrap_or_else(|| self.undef(expr.ty))
    }

    /// As in DXC, a status is checked where it is made, and is 1 or 0 from then on.
    fn status(&mut self) -> ir::Value {
        let status = self.b.i32(1);
        let is_mapped = self.b.op(Op::FullyMapped, &[status]);
        self.b.convert(Op::ZExt, is_mapped, ir::Scalar::I32)
    }

    pub(super) fn math<T>(&mut self, call: &Call, build: impl FnOnce(&mut Math) -> T) -> T {
        let result = call.result.scalar().unwrap_or(Scalar::U32).stored();
        build(&mut Math { b: &mut self.b, family: call.generic.family(), result, spirv: self.unit.options.spirv })
    }

    fn act(&mut self, call: &Call<'a>) -> Args {
        let inputs = &call.inputs[..];
        let value = match call.intrinsic.action {
            Action::Ops([op @ (Op::CounterIncrement | Op::CounterDecrement), ..]) => self.count(op, inputs[0]),
            Action::Ops(ops) => self.by_rows(inputs, |this, row| this.math(call, |m| m.op(m.pick(ops), row))),
            Action::Wave(op, ways) => self
                .by_rows(inputs, |this, row| this.math(call, |m| m.b.op_with(op, Imm::Reduction(m.pick(ways)), row))),
            Action::Each(formula) => self.by_rows(inputs, |this, row| this.math(call, |m| formula(m, row))),
            Action::Whole(formula) => self.math(call, |m| formula(m, inputs)),
            Action::Split(formula) => {
                let mut seconds = Args::new();
                let first = self.by_rows(inputs, |this, row| {
                    let [first, second] = this.math(call, |m| formula(m, row));
                    seconds.push(second);
                    first
                });
                return Args::from_slice(&[
                    first,
                    if self.row_count(inputs).is_some() { self.matrix(&seconds) } else { seconds[0] },
                ]);
            }
            Action::Atomic([signed, unsigned]) => {
                let op = if call.generic.family() == Family::Signed { signed } else { unsigned };
                self.atomic(call, Op::Atomic, Imm::Atomic(op))
            }
            Action::CompareExchange => self.atomic(call, Op::CompareExchange, Imm::None),
            Action::NonUniform => {
                self.non_uniform_uses += 1;
                inputs[0]
            }
            Action::Opaque(flags) => return self.opaque(call, flags),
            Action::Sample | Action::SampleLevelZero => self.sample(call),
            Action::Gather(channel) => self.gather(call, channel),
            Action::LevelOfDetail(which) => {
                let both = self.b.op(Op::ImageLod, inputs);
                self.b.extract(both, which)
            }
            Action::Dimensions => return self.dimensions(call),
            Action::SubpassLoad => self.subpass_load(call),
            Action::Ray(action) => return self.ray_action(call, action).into_iter().collect(),
            Action::TessFactors(inside, blend) => {
                let partitioning = self.partitioning(call);
                return self.math(call, |m| tessellation::factors(m, inputs, inside, blend, partitioning));
            }
            Action::IsolineFactors => {
                let partitioning = self.partitioning(call);
                return self.math(call, |m| tessellation::isoline_factors(m, inputs, partitioning));
            }
            Action::Load | Action::Consume => {
                let place = self.accessed(call, call.result);
                self.load(place, call.result)
            }
            _ => {
                self.act_for_effect(call);
                return Args::new();
            }
        };
        Args::from_slice(&[value])
    }

    fn act_for_effect(&mut self, call: &Call<'a>) {
        match call.intrinsic.action {
            Action::Store | Action::Append => {
                let (ty, value) = (call.args[call.args.len() - 1].formal, call.inputs[call.inputs.len() - 1]);
                let place = self.accessed(call, ty);
                self.store(place, ty, value);
            }
            Action::StoreAtAddress => {
                let ty = call.args[1].formal;
                let place = self.at_address(call.inputs[0], ty);
                self.store(place, ty, call.inputs[1]);
            }
            Action::Stream(op) => self.stream_op(call, op),
            Action::Barrier(mode) => {
                self.b.effect(Op::Barrier, Imm::Barrier(mode), &[]);
            }
            Action::FlaggedBarrier => self.flagged_barrier(call),
            Action::Effect(op) => {
                let mut args = call.inputs.clone();
                args.extend(call.reference.map(|(place, ty)| self.payload_pointer(place, ty)));
                self.b.effect(op, Imm::None, &args);
            }
            Action::Clip => {
                let below = self.by_rows(&call.inputs, |this, row| {
                    let zero = this.b.float(this.b.ty(row[0]), 0.0);
                    this.b.op(Op::FLt, &[row[0], zero])
                });
                let any = self.math(call, |m| m.reduce(below, Op::Any, Op::Or));
                let choice = self.b.if_else(any, &[]);
                self.within(choice, 0, Self::discard);
                (0..2).for_each(|region| self.within(choice, region, |this| this.leave(Some(choice))));
            }
            _ => {}
        }
    }

    /// A change to a buffer's counter.
    fn count(&mut self, op: Op, handle: ir::Value) -> ir::Value {
        let source = self.b.func.def_inst(handle).map(|inst| &self.b.func[inst].imm);
        let resource = if let Some(&Imm::Resource(resource)) = source { Some(resource) } else { None };
        self.unit.slots.counted.insert((resource, self.b.ty(handle)));
        self.b.op(op, &[handle])
    }

    /// The place, of type `ty`, that a method of a buffer or texture reads or writes.
    fn accessed(&mut self, call: &Call<'a>, ty: Type) -> Place<'a> {
        let (handle, owner) = (call.inputs[0], call.args[0].formal);
        let index = match (call.intrinsic.action, call.object.map(|object| object.kind.shape)) {
            (Action::Append, _) => self.count(Op::CounterIncrement, handle),
            (Action::Consume, _) => self.count(Op::CounterDecrement, handle),
            (_, Some(ir::Shape::Raw)) => {
                let options = self.unit.options;
                let row_major = match options.spirv {
                    true => options.has("fspv-use-legacy-buffer-matrix-order"),
                    false => call.object.is_some_and(|object| object.row_major),
                };
                let ty = Qualified { ty, mods: if row_major { Mods::ROW_MAJOR } else { Mods::empty() } };
                let (placed, zero) = (self.raw_layout(ty), self.b.i32(0));
                return Place::Pointer(self.b.buffer_ptr(handle, zero, call.inputs[1], placed.layout));
            }
            (_, Some(shape)) if shape.is_image() => return self.loaded_texel(call),
            _ => call.inputs[1],
        };
        self.element(handle, owner, index, None)
    }

    fn atomic(&mut self, call: &Call<'a>, op: Op, imm: Imm) -> ir::Value {
        let (place, operands) = match call.reference {
            Some((place, _)) => (place, &call.inputs[..]),
            None => (self.accessed(call, call.generic.into()), &call.inputs[2..]),
        };
        let pointer = match place {
            Place::Pointer(pointer)
                if matches!(self.space(pointer), Some(Space::Shared | Space::Buffer))
                    && self.is_scalar_pointer(pointer) =>
            {
                pointer
            }
            Place::Texel(texel) | Place::Part(&Place::Texel(texel), _, Part::Member(0)) => {
                let ty = self.b.types.pointer(Space::Texel, self.b.ty(operands[0]));
                self.b.typed(Op::TexelPtr, Imm::None, &[texel.image, texel.at], ty)
            }
            _ => {
                self.fail(
                    self.pos
                        .invalid("an atomic works only on a scalar in groupshared memory or in a writable resource"),
                );
                return operands[0];
            }
        };
        self.b.op_with(op, imm, &[&[pointer], operands].concat())
    }

    fn is_scalar_pointer(&self, pointer: ir::Value) -> bool {
        self.b
            .types
            .as_pointer(self.b.ty(pointer))
            .is_some_and(|pointer| matches!(pointer.pointee, ir::Type::Num(_, 1)))
    }

    fn flagged_barrier(&mut self, call: &Call<'a>) {
        const UAV_MEMORY: u64 = 1;
        const GROUP_SHARED_MEMORY: u64 = 2;
        const GROUP_SYNC: u64 = 1;
        const GROUP_SCOPE: u64 = 2;
        const DEVICE_SCOPE: u64 = 4;
        let [memory, scope] = [0, 1].map(|at| self.b.func.as_bits(call.inputs[at]).unwrap_or(UAV_MEMORY));
        let has_groups = self.unit.entry.stage.has_groups();
        let mut mode = BarrierMode::empty();
        mode.set(BarrierMode::SYNC, scope & GROUP_SYNC != 0);
        mode.set(BarrierMode::DEVICE_FENCE, memory & UAV_MEMORY != 0 && scope & DEVICE_SCOPE != 0);
        mode.set(
            BarrierMode::GROUP_FENCE,
            memory & UAV_MEMORY != 0 && scope & (GROUP_SCOPE | DEVICE_SCOPE) == GROUP_SCOPE,
        );
        mode.set(BarrierMode::SHARED_FENCE, memory & GROUP_SHARED_MEMORY != 0 && has_groups);
        self.b.effect(Op::Barrier, Imm::Barrier(mode), &[]);
    }

    pub(super) fn opaque(&mut self, call: &Call<'a>, flags: ShaderFlags) -> Args {
        let is_query = flags.is_empty() && call.result != Type::Void;
        let props = if is_query { Props::PER_LANE } else { Props::READS | Props::WRITES | Props::PER_LANE };
        let opaque = Arc::new(ir::Opaque { name: call.intrinsic.name.into(), props, flags });
        let result = (call.result != Type::Void).then(|| self.ir_type(call.result));
        let inst = self.b.inst(Op::Opaque, Imm::Opaque(opaque), &call.inputs, result.as_slice());
        self.b.func[inst].results.clone()
    }

    fn attribute_at_vertex(&mut self, expr: Node<'a>, args: &'a [Argument<'a>]) -> ir::Value {
        let vertex = self.expr(args[1].expr);
        let place = self.attribute_place(args[0].expr, vertex);
        self.at(expr.pos);
        let Some(place) = place else {
            self.fail(expr.pos.unsupported(
                "GetAttributeAtVertex of anything but a parameter that is a stage input, or a part of one,",
            ));
            return self.undef(expr.ty);
        };
        self.load(place, expr.ty)
    }

    /// What `expr` names, in the inputs of one vertex.
    fn attribute_place(&mut self, expr: Node<'a>, vertex: ir::Value) -> Option<Place<'a>> {
        if let Some(tree) = self.input_of(expr).filter(|_| !matches!(expr.ty, Type::Struct(_))) {
            self.make_per_vertex(tree);
            return Some(self.scattered(tree, expr.ty, Some(vertex), None));
        }
        let (ExprKind::Index(base, _)
        | ExprKind::Swizzle(base, _)
        | ExprKind::Convert(base)
        | ExprKind::Field(base, _)) = expr.kind
        else {
            return None;
        };
        let whole = self.attribute_place(base, vertex)?;
        Some(match expr.kind {
            ExprKind::Swizzle(_, picks) => self.swizzle(whole, base.ty, picks),
            ExprKind::Field(_, index) => self.field(whole, base.ty, index),
            ExprKind::Index(_, index) => {
                let index = self.expr(index);
                self.index(whole, base.ty, index)
            }
            _ => self.part(whole, base.ty, Part::Cast),
        })
    }
}
