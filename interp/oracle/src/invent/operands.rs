//! What each op asks of its operands, and which ops reach resources.

use wavecheck_ir::{
    AtomicOp, BarrierMode, HandleType, ImageOperands, Imm, InstData, Marks, Op, Rate, Scalar, ShaderFlags, Type, Value,
};

use super::demand::{Demand, Range, Uses};
use super::flow::HandleSource;
use super::trace::{BufferAccess, HandleAccess, ImageAccess, Tracer};

/// The elements of a buffer, and the texels along an axis, that an invented index may reach.
pub(super) const REACHED_ELEMENTS: u32 = 64;
pub(super) const REACHED_TEXELS: u32 = 8;
const REACHED_DESCRIPTORS: u32 = 4;
/// The heap slots between those of one dynamic `heap_handle` and the next.
const HEAP_SPACING: usize = 16;
/// The lanes that every wave has.
const LEAST_WAVE_SIZE: u32 = 4;

impl Tracer<'_> {
    pub fn operand_demands(&mut self, data: &InstData) {
        use Op::*;
        let args = &data.args[..];
        args.iter().for_each(|&arg| self.ask(arg, Uses::READ));
        let flags = data.op.info().flags;
        self.trace.uses_waves |= flags.contains(ShaderFlags::WAVE_OPS);
        match data.op {
            IEq | INe | SLt | SLe | ULt | ULe | FEq | FNe | FOrderedNe | FLt | FLe => {
                let (a, b) = (self.span(args[0]), self.span(args[1]));
                self.trace.comparisons.extend((0..a.len.max(b.len)).map(|i| (a.at(i), b.at(i), data.op)));
            }
            SDiv | UDiv | SRem | URem | FDiv | FRem => self.ask(args[1], Uses::DIVIDES),
            Atomic if data.imm == Imm::Atomic(AtomicOp::Add) => self.ask(args[0], Uses::COUNTS),
            Atan2 => self.ask(args[1], Uses::DIVIDES),
            Shl | LShr | AShr => self.ask(args[1], Range::below(self.scalar(args[1]).bits())),
            Sqrt => self.ask(args[0], Range::NOT_NEGATIVE),
            Rsqrt | Log2 => self.ask(args[0], Demand::from(Range::NOT_NEGATIVE).with(Uses::DIVIDES)),
            Asin | Acos => self.ask(args[0], Range::new(-0.9375, 0.9375)),
            Exp2 | Sinh | Cosh | Sin | Cos | Tan => self.ask(args[0], Range::new(-12.0, 12.0)),
            FToU => self.ask(args[0], Range::new(0.0, 32767.0)),
            FToS => self.ask(args[0], Range::new(-32767.0, 32767.0)),
            F16BitsToF32 => self.ask(args[0], Uses::AS_HALVES),
            Bitcast => self.bitcast(args[0], data.results[0]),
            WaveReadLane | QuadReadLane => self.ask(args[1], Range::below(LEAST_WAVE_SIZE)),
            WaveMultiPrefix => self.ask(args[1], Demand::from(Range::new(-1.0, -1.0)).with(Uses::UNIFORM)),
            SetMeshOutputCounts => self.mesh_counts(args),
            QueryTrace => {
                self.ask(args[2], Demand { range: Range::below(2), ..Demand::notable([0.0, 4.0, 16.0]) });
                self.ask(args[3], Range::new(1.0, 255.0));
                self.ask(args[5], Range::new(0.0, 0.25));
                self.ask(args[7], Range::new(4.0, 1000.0));
            }
            DispatchMesh => {
                args[..3].iter().for_each(|&n| self.ask(n, Demand::from(Range::new(1.0, 3.0)).with(Uses::UNIFORM)));
            }
            _ => {}
        }
        let waits = matches!(data.imm, Imm::Barrier(mode) if mode.contains(BarrierMode::SYNC));
        if waits || matches!(data.op, SetMeshOutputCounts | DispatchMesh) {
            self.control.need(&mut self.trace.flow, Uses::UNIFORM);
        }
        if flags.contains(ShaderFlags::USES_DERIVATIVES) || matches!(data.op, QuadSwap | QuadReadLane | QuadReduce) {
            self.control.need(&mut self.trace.flow, Uses::QUAD_UNIFORM);
        }
    }

    fn scalar(&self, value: Value) -> Scalar {
        self.function().ty(value).scalar().unwrap_or(Scalar::I32)
    }

    fn bitcast(&mut self, from: Value, to: Value) {
        let span = self.span(from);
        match (self.scalar(from), self.scalar(to)) {
            (Scalar::I32, Scalar::F16) => self.ask(from, Uses::AS_HALVES),
            (Scalar::I32, Scalar::F64) => {
                span.cells()
                    .skip(1)
                    .step_by(2)
                    .for_each(|high| self.trace.flow.ask(high, &Uses::AS_DOUBLE_HIGH.into()));
            }
            (from_scalar, to) if from_scalar.is_int() && to.is_float() => self.ask(from, Uses::AS_FLOAT),
            _ => {}
        }
    }

    /// The counts are asked to be the declared ones, since a store past them is undefined.
    fn mesh_counts(&mut self, counts: &[Value]) {
        for (&count, rate) in counts.iter().zip([Rate::Vertex, Rate::Primitive]) {
            let outputs = self.module.globals.values().filter(|g| g.interface.as_ref().is_some_and(|i| i.rate == rate));
            let most = outputs.filter_map(|output| self.module.types.member_count(output.ty)).min().unwrap_or(0).into();
            self.ask(count, Demand { range: Range::new(0.0, most), ..Demand::notable([most]) }.with(Uses::UNIFORM));
        }
    }

    fn handle_type(&self, value: Value) -> Option<HandleType> {
        self.module.types.as_handle(self.function().ty(value))
    }

    /// Traces an op that makes or uses a handle, or reads the payload; says whether it was one.
    pub fn resource_op(&mut self, data: &InstData) -> bool {
        let args = &data.args[..];
        let handle = args.first().and_then(|&first| Some((self.handle_type(first)?, self.span(first).first)));
        match (data.op, handle) {
            (Op::Handle | Op::HeapHandle, _) => self.new_handle(data),
            (Op::GetMeshPayload, _) => {
                let pointee = self.shapes.pointee(self.function().ty(data.results[0]));
                self.trace.payload = Some((pointee, self.span(data.results[0])));
            }
            (Op::BufferPtr, Some((ty, handle))) => self.buffer_pointer(data, ty, handle),
            (Op::CounterIncrement | Op::CounterDecrement, Some((_, handle))) => {
                self.trace.counters.push((handle, data.op == Op::CounterDecrement));
            }
            (Op::ImageSize, _) => self.ask(args[1], Range::below(2)),
            (Op::BufferSize, Some((_, handle))) => self.trace.measured.push(handle),
            (op, Some((ty, handle)))
                if matches!(data.imm, Imm::Image(_)) || matches!(op, Op::TexelPtr | Op::ImageLod) =>
            {
                self.image_op(data, ty, handle);
            }
            _ => return false,
        }
        true
    }

    fn new_handle(&mut self, data: &InstData) {
        let Some(ty) = self.handle_type(data.results[0]) else { return };
        let number = self.trace.handles.len();
        let (source, range) = match data.imm {
            Imm::Resource(id) => {
                let count = self.module.resources[id].count.unwrap_or(u32::MAX);
                (HandleSource::Resource(id), Range::below(count.min(REACHED_DESCRIPTORS)))
            }
            _ => {
                let slot = ((number + 1) * HEAP_SPACING) as f64;
                (HandleSource::Heap(number), Range::new(slot, slot))
            }
        };
        let uses = if data.marks.contains(Marks::NON_UNIFORM) { Uses::empty() } else { Uses::UNIFORM };
        self.ask(data.args[0], Demand::from(range).with(uses));
        let (index, span) = (self.span(data.args[0]).first, self.handle(source));
        self.trace.handles.push(HandleAccess { source, ty, index });
        self.define(data.results[0], span);
    }

    fn buffer_pointer(&mut self, data: &InstData, ty: HandleType, handle: u32) {
        let pointer = self.function().ty(data.results[0]);
        let Some(layout) = self.module.types.as_pointer(pointer).and_then(|pointer| pointer.layout) else { return };
        let bytes = if ty.stride == 0 { 16 * REACHED_ELEMENTS } else { ty.stride };
        let last = bytes.saturating_sub(self.module.types.extent(layout));
        // The high half of an address is what the low half leaves of a small number.
        if ty.shape != wavecheck_ir::Shape::Addressed {
            self.ask(data.args[1], Demand::from(Range::below(REACHED_ELEMENTS)).with(places_write(ty)));
        }
        self.ask(data.args[2], Demand::from(Range::new(0.0, last.into())).with(places_write(ty) | Uses::BYTE_OFFSET));
        let (element, offset) = (self.span(data.args[1]).first, self.span(data.args[2]).first);
        let key = (handle, layout, self.trace.flow.progression(offset));
        let contents = self.contents.get(&key).copied().unwrap_or_else(|| self.fresh(pointer));
        self.contents.insert(key, contents);
        self.trace.buffers.push(BufferAccess { handle, element, offset, layout, contents });
        self.define(data.results[0], contents);
    }

    fn image_op(&mut self, data: &InstData, ty: HandleType, handle: u32) {
        let args = &data.args[..];
        self.operand_demands(data);
        let by_texel = matches!(data.op, Op::ImageLoad | Op::ImageStore | Op::TexelPtr);
        if by_texel {
            let reach = if ty.shape.dimensions() == 1 { REACHED_ELEMENTS } else { REACHED_TEXELS };
            self.ask(args[1], Demand::from(Range::below(reach)).with(places_write(ty)));
            let coordinate = self.span(args[1]);
            for (axis, texel) in (0..ty.shape.dimensions().into()).zip(Uses::TEXEL) {
                self.trace.flow.ask(coordinate.at(axis), &texel.into());
            }
        }
        if let Imm::Image(operands) = data.imm {
            self.trace.uses_comparison |= operands.contains(ImageOperands::COMPARE);
            self.trace.uses_gradients |= data.op == Op::ImageSample || operands.contains(ImageOperands::GRAD);
            for (operand, range) in [
                (ImageOperands::LOD, Range::new(0.0, if by_texel { 1.0 } else { 3.0 })),
                (ImageOperands::SAMPLE, Range::below(4)),
                (ImageOperands::OFFSET, Range::new(-2.0, 2.0)),
            ] {
                operands.position(operand, args.len()).into_iter().for_each(|at| self.ask(args[at], range));
            }
        }
        let reads = data.results.first().filter(|&&result| matches!(self.function().ty(result), Type::Num(..)));
        let texel = reads.filter(|_| data.op != Op::ImageLod).map(|&result| self.span(result));
        let coordinate = by_texel.then(|| self.span(args[1]));
        // What is read varies as the place does.
        if let (Some(texel), Some(&place)) = (texel, args.get(if by_texel { 1 } else { 2 })) {
            let place = self.span(place);
            let flow = &mut self.trace.flow;
            let dependence = flow.span(1, |flow, _| flow.add(super::flow::Rule::Apply(data.op), place.cells()));
            flow.feed(texel, dependence);
        }
        let place = args.get(if by_texel { 1 } else { 2 }).filter(|_| ty.shape.is_arrayed());
        let layer = place.map(|&place| self.span(place).at(ty.shape.dimensions().into()));
        self.trace.images.push(ImageAccess { handle, coordinate, texel, layer });
    }
}

fn places_write(ty: HandleType) -> Uses {
    if ty.is_writable() { Uses::PLACES_WRITE } else { Uses::empty() }
}
