//! Handles and buffer addresses, and the ops that are left to the host.

use std::ops::Range;

use wavecheck_ir::{Access, AtomicOp, HandleType, ImageOperands, Imm, InstData, Op, Scalar, Shape};

use super::memory::Pointer;
use super::{Frame, Lowerer};
use crate::code::{Callee, Simd, Stmt, TRUE, Word, Words};
use crate::interface::{Field, ImageRequest, Request, Table, Uniform};

impl Lowerer<'_> {
    /// `operands` start with the lanes that ask.
    fn request(&mut self, request: Request, operands: &[Word], results: u32) -> Words {
        let has_effect = !matches!(&request, Request::Image(image) if image.op != Op::ImageStore);
        self.interface.requests.push((request, 0));
        self.code.call(Callee::Host(self.interface.requests.len() as u32 - 1), operands, results, has_effect)
    }

    pub(super) fn opaque(&mut self, frame: &Frame<'_>, data: &InstData, name: &str) -> Words {
        let results = data.results.iter().map(|&result| self.word_count(frame.function.ty(result))).sum();
        self.request(Request::Opaque(name.into()), &[self.mask], results)
    }

    /// `set_mesh_output_counts` or `dispatch_mesh`.
    pub(super) fn group_output(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let (counts, pointer) = data.args.split_at(data.args.len().min(3));
        let (mut operands, mut payload) = (self.all_words(frame, counts), Vec::new());
        operands.insert(0, self.mask);
        if let [pointer] = *pointer {
            let from = self.reference(frame, pointer);
            self.code.push(Stmt::Meet);
            operands.extend(self.load(from));
            payload = self.scalars(from.ty.pointee);
        }
        self.request(Request::GroupOutput { counts: counts.len() as u32, payload }, &operands, 0)
    }

    /// Past the end of the table, zero.
    fn look_up(&mut self, table: Table, index: Word) -> Word {
        let [start, len] = [Uniform::TableStart(table), Uniform::TableLen(table)].map(|word| self.code.uniform(word));
        let (is_inside, offset) =
            (self.code.binary(Simd::ULt, index, len), self.code.binary(Simd::Mul, index, Word::Const(4)));
        let address = self.code.add(start, offset);
        self.code.gather(address, is_inside, 4, false)
    }

    fn field(&mut self, handle: Word, field: Field) -> Word {
        if let Word::Uniform(id) = handle
            && let Uniform::Descriptor(resource, index, _) = self.code.uniforms[id as usize]
        {
            return self.code.uniform(Uniform::Descriptor(resource, index, field));
        }
        let row = self.code.binary(Simd::Mul, handle, Word::Const(Field::ROW.len() as u32));
        let index = self.code.add(row, Word::Const(field as u32));
        self.look_up(Table::Descriptors, index)
    }

    fn buffer(&mut self, handle: Word) -> Pointer {
        Pointer::new(self.field(handle, Field::Start), self.field(handle, Field::Len))
    }

    /// An op that makes a handle, or whose first operand is one.
    pub(super) fn resource_op(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let makes_handle = matches!(data.op, Op::Handle | Op::HeapHandle);
        let ty = frame.function.ty(if makes_handle { data.results[0] } else { data.args[0] });
        let ty = self.module.types.as_handle(ty).expect("the verifier has seen a handle here");
        let (first, stride) =
            (self.word(frame, data.args[0]), if ty.shape == Shape::Structured { ty.stride } else { 0 });
        self.interface.groups_communicate |= ty.access == Access::RasterOrdered;
        let word = match (data.op, &data.imm, first) {
            (_, &Imm::Resource(resource), Word::Const(index)) => {
                self.code.uniform(Uniform::Descriptor(resource, index, Field::Handle))
            }
            (_, &Imm::Resource(resource), index) => self.look_up(Table::Resource(resource), index),
            (Op::HeapHandle, _, index) => self.look_up(Table::Heap(ty.shape), index),
            (Op::BufferPtr, _, handle) => {
                let [element, offset] = [1, 2].map(|position| self.word(frame, data.args[position]));
                let pointer = self.buffer(handle);
                let pointer = self.advance(pointer, element, stride);
                let pointer = self.bounded(pointer, offset, stride);
                return self.advance(pointer, offset, 1).words().into();
            }
            (Op::BufferSize, _, handle) => {
                let len = self.field(handle, Field::Len);
                self.apply(Op::UDiv, Scalar::I32, &[&[len], &[Word::Const(stride.max(1))]])[0]
            }
            (Op::CounterIncrement | Op::CounterDecrement, _, handle) => {
                let [start, len] = [Field::CounterStart, Field::CounterLen].map(|field| self.field(handle, field));
                let step = if data.op == Op::CounterIncrement { Word::Const(1) } else { TRUE };
                let old = self.atomic(Some(AtomicOp::Add), Scalar::I32, Pointer::new(start, len), true, &[step])[0];
                if data.op == Op::CounterIncrement { old } else { self.code.add(old, step) }
            }
            (Op::TexelPtr, _, handle) => {
                let (pointer, offset) = (self.buffer(handle), self.image_op(frame, data, ty)[0]);
                return self.advance(pointer, offset, 1).words().into();
            }
            _ => return self.image_op(frame, data, ty),
        };
        Words::from_slice(&[word])
    }

    fn image_op(&mut self, frame: &mut Frame<'_>, data: &InstData, ty: HandleType) -> Words {
        let function = frame.function;
        let given = if let Imm::Image(given) = data.imm { given } else { ImageOperands::empty() };
        let mut operands = vec![if data.op == Op::ImageStore { self.real_lanes() } else { self.mask }];
        let mut planes_of = |values: &[_]| -> Range<u32> {
            let start = operands.len() as u32;
            operands.extend(self.all_words(frame, values));
            start..operands.len() as u32
        };
        let (fixed, mut rest) = data.args.split_at(data.args.len() - given.count());
        let is_handle = |arg: &&_| matches!(function.ty(**arg), wavecheck_ir::Type::Handle(_));
        let (handles, fixed) = fixed.split_at(fixed.iter().take_while(is_handle).count());
        let (coordinate, texel) = fixed.split_at(fixed.len().min(1));
        let (mut handles, coordinate) = (planes_of(handles), planes_of(coordinate));
        let optional = given.iter().map(|operand| {
            let own = rest.split_off(..operand.count()).unwrap_or_default();
            (operand, planes_of(own))
        });
        let optional = optional.collect();
        let stored = planes_of(texel);

        let results = match data.results.first() {
            Some(_) if data.op == Op::TexelPtr => 1,
            result => result.map_or(0, |&result| self.word_count(function.ty(result))),
        };
        let request = ImageRequest {
            op: data.op,
            shape: ty.shape,
            image: handles.next().unwrap_or(0),
            sampler: handles.next(),
            coordinate,
            optional,
            channels: stored.start..stored.end + results,
            scalar: texel.iter().chain(&data.results).next().map_or(Scalar::I32, |&value| frame.scalar(value)),
        };
        self.request(Request::Image(request), &operands, results)
    }
}
