//! Decodes handles, buffer addresses and image ops.

use wavecheck_ir::{HandleType, ImageOperands, Imm, InstData, Marks, Op, Scalar, Shape, Type};

use super::{Decoder, Frame, Target, Val};
use crate::engine::arith::Arith;
use crate::engine::registers::ZERO;
use crate::engine::steps::{ImageStep, Slots, Step};
use crate::engine::traffic::{Direction, Manner};

impl Decoder<'_> {
    fn handle_type(&self, ty: Type) -> HandleType {
        self.module.types.as_handle(ty).unwrap_or_else(|| unreachable!("the verifier sees that this is a handle"))
    }

    pub(super) fn resource_op(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        if matches!(data.op, Op::Handle | Op::HeapHandle) {
            let (index, to) = (self.slot(frame, data.args[0]), self.allocate(1));
            let wanted = self.handle_type(frame.function.ty(data.results[0]));
            let is_non_uniform = data.marks.contains(Marks::NON_UNIFORM);
            let (step, target) = match data.imm {
                Imm::Resource(resource) => {
                    (Step::Handle { to, resource, index, is_non_uniform }, Target::Resource(resource))
                }
                _ => {
                    let is_coherent = data.marks.contains(Marks::COHERENT);
                    self.program.has_coherence |= is_coherent;
                    (
                        Step::HeapHandle { to, index, wanted: Box::new(wanted), is_non_uniform, is_coherent },
                        Target::Unknown,
                    )
                }
            };
            self.emit(step);
            frame.define(data.results[0], Val { target, ..Val::of([to]) });
            return;
        }
        let ty = self.handle_type(frame.function.ty(data.args[0]));
        let handle = Val { access: Some(ty.access), ..self.value(frame, data.args[0]) };
        match data.op {
            Op::BufferPtr => self.buffer_pointer(frame, data, handle, ty),
            Op::BufferSize => {
                let (to, stride) =
                    (self.fresh(frame, data.results[0])[0], if ty.shape == Shape::Structured { ty.stride } else { 1 });
                self.emit(Step::BufferSize { to, handle: handle.slots[0], stride: stride.max(1) });
            }
            Op::CounterIncrement | Op::CounterDecrement => {
                let amount = self.word(if data.op == Op::CounterIncrement { 1 } else { u32::MAX });
                let mut result = self.count(frame, data, amount);
                if data.op == Op::CounterDecrement {
                    result = self.map(Arith::plain(Op::IAdd, Scalar::I32), [result, amount, ZERO]);
                }
                frame.define(data.results[0], Val::of([result]));
            }
            _ => self.image_op(frame, data, handle, ty),
        }
    }

    fn buffer_pointer(&mut self, frame: &mut Frame<'_>, data: &InstData, mut pointer: Val, ty: HandleType) {
        let [element, offset] = [1, 2].map(|position| data.args[position]);
        if ty.shape == Shape::Addressed {
            let [high, low] = [element, offset].map(|half| self.slot(frame, half));
            let to = self.allocate(2);
            self.emit(Step::Locate { to, high, low });
            return frame.define(data.results[0], Val { slots: (to..to + 2).collect(), ..pointer });
        }
        let stride = if ty.shape == Shape::Structured { ty.stride } else { 0 };
        let mut address = ZERO;
        match frame.function.as_bits(element) {
            Some(element) => pointer.displacement = (element as u32).saturating_mul(stride),
            None => {
                let element = self.slot(frame, element);
                address = self.index(address, element, stride, 0);
            }
        }
        match frame.function.as_bits(offset).filter(|&offset| stride == 0 || offset < stride.into()) {
            Some(offset) => pointer.displacement = pointer.displacement.saturating_add(offset as u32),
            None => {
                let offset = self.slot(frame, offset);
                address = self.index(address, offset, 1, stride);
            }
        }
        pointer.slots.push(address);
        frame.define(data.results[0], pointer);
    }

    fn image_op(&mut self, frame: &mut Frame<'_>, data: &InstData, image: Val, ty: HandleType) {
        let function = frame.function;
        let given = if let Imm::Image(given) = data.imm { given } else { ImageOperands::empty() };
        let (fixed, rest) = data.args.split_at(data.args.len() - given.count());
        let (mut fixed, mut rest) = (fixed[1..].iter().copied().peekable(), rest.iter().copied());
        let sampler = fixed.next_if(|&arg| self.module.types.as_handle(function.ty(arg)).is_some());
        let sampler = sampler.map_or(ZERO, |sampler| self.slot(frame, sampler));
        let coordinate = fixed.next().map(|coordinate| self.components(frame, coordinate)).unwrap_or_default();
        let coordinate = coordinate.into_iter().map(|slot| (slot, self.segment_of[slot as usize])).collect();
        let operand = |operand: ImageOperands| {
            (
                operand,
                rest.by_ref().take(operand.count()).flat_map(|arg| self.components(frame, arg)).collect::<Slots>(),
            )
        };
        let optional = given.iter().map(operand).collect();

        let (texel, channels) = match (fixed.next(), data.op) {
            (Some(texel), _) => (texel, self.components(frame, texel)),
            (None, Op::TexelPtr) => {
                let address = self.allocate(1);
                frame.define(
                    data.results[0],
                    Val { slots: [image.slots[0], address].into_iter().collect(), ..image.clone() },
                );
                (data.results[0], Slots::from_elem(address, 1))
            }
            (None, _) => (data.results[0], self.fresh(frame, data.results[0])),
        };
        let scalar = function.ty(texel).scalar().unwrap_or(Scalar::I32);
        let manner = Manner::of(data.marks, if data.op == Op::ImageStore { Direction::Store } else { Direction::Load });
        let (op, view, image) = (data.op, image.view(), image.slots[0]);
        self.emit(Step::Image(Box::new(ImageStep {
            op,
            ty,
            view,
            manner,
            image,
            sampler,
            coordinate,
            optional,
            scalar,
            channels,
        })));
    }
}
