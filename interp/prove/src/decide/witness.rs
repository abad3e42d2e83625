//! Makes a pipeline of an input.

use wavecheck_interp::signature::Column;
use wavecheck_ir::Scalar;
use wavecheck_oracle::bind::write_back;
use wavecheck_pipeline::{DataFormat, Pipeline, PushValue, SpecializationConstant};

use super::Prover;
use super::point::{Circuit, Point};
use crate::Sizes;
use crate::goals::{Goal, Problem};
use crate::term::{Input, Kind, TRUE, Term};

/// The most bytes that a counterexample may add to a buffer, and the most groups that it may have on the first axis
/// and on each of the others.
const MOST_BYTES: u64 = 1 << 18;
const MOST_GROUPS: [u64; 3] = [1024, 4, 4];

impl Prover<'_> {
    /// A point with all that a goal reads, and whether it meets the goal.
    fn try_point(&self, mut point: Point, goal: &Goal, problem: &Problem) -> (Point, bool) {
        let exclusions = &problem.exclusions[..goal.excluded];
        let circuit = Circuit::new(&self.g, [goal.bad, goal.guard].into_iter().chain(exclusions.iter().copied()));
        let values = circuit.run(&self.g, self.world, &mut point);
        let holds = |term: &Term| values[circuit.position(*term)] != 0;
        (point, holds(&goal.bad) && holds(&goal.guard) && !exclusions.iter().any(holds))
    }

    pub(super) fn filled(&self, point: Point, goal: &Goal, problem: &Problem) -> Point {
        self.try_point(point, goal, problem).0
    }

    pub(super) fn meets(&self, point: Point, goal: &Goal, problem: &Problem) -> Option<Point> {
        let (point, is_met) = self.try_point(point, goal, problem);
        is_met.then_some(point)
    }

    /// Conditions on the sizes and the group under which a pipeline can be written, the narrowest first.
    pub(super) fn pipeline_limits(&mut self) -> [Term; 2] {
        let is_free = self.task.sizes == Sizes::Free;
        [false, true].map(|is_wide| {
            let mut limits = Vec::new();
            for (index, buffer) in self.world.inputs[0].buffers.iter().enumerate() {
                let size = self.world.size(&mut self.g, index);
                let given = buffer.bytes.len() as u64;
                let longer = given * (MOST_BYTES / given.max(1)).max(1);
                let choices =
                    [given, if is_wide && is_free { longer } else { given }].map(|it| self.g.equals(size, it));
                limits.push(self.g.any(choices));
            }
            for (axis, (&given, most)) in (0..).zip(self.task.pipeline.dispatch.groups.iter().zip(MOST_GROUPS)) {
                let [id, count] = [Input::GroupId(axis), Input::GroupCount(axis)].map(|it| self.g.input(it, 16));
                let most = if is_free { most } else { given.into() };
                let bounds = [(id, if is_wide { most.saturating_sub(1) } else { 0 }), (count, most)];
                for (term, bound) in bounds {
                    let exceeds = self.g.exceeds(term, bound);
                    limits.push(self.g.not(exceeds));
                }
                limits.extend((!is_free).then(|| self.g.equals(count, given.into())));
            }
            limits.into_iter().fold(TRUE, |all, limit| self.g.op(Kind::And, &[all, limit]))
        })
    }

    pub(super) fn pipeline(&self, point: &Point) -> Pipeline {
        let mut pipeline = self.task.pipeline.clone();
        pipeline.results.clear();
        self.write_buffers(point, &mut pipeline);
        if self.task.sizes == Sizes::Free {
            let of = |input| point.inputs.get(&input).map_or(0, |&value| value as u32);
            pipeline.dispatch.groups =
                [0, 1, 2].map(|axis| of(Input::GroupCount(axis)).max(of(Input::GroupId(axis)) + 1));
        }
        for (&input, &bits) in &point.inputs {
            match input {
                Input::Helper(thread) => {
                    pipeline.dispatch.helper_lanes.retain(|&lane| lane != thread);
                    pipeline.dispatch.helper_lanes.extend((bits != 0).then_some(thread));
                    pipeline.dispatch.helper_lanes.sort_unstable();
                }
                Input::Absent(thread) if bits != 0 => {
                    pipeline.dispatch.vertex_count = pipeline.dispatch.vertex_count.into_iter().chain([thread]).min();
                }
                Input::Specialised(id) => {
                    specialise(&mut pipeline, id, point.inputs.get(&Input::SpecConstant(id)).filter(|_| bits != 0))
                }
                Input::Stage { row, copy: 0, component, thread } | Input::Position { row, component, thread } => {
                    self.write_stage_input(&mut pipeline, [row, component, thread].map(|it| it as usize), bits);
                }
                _ => {}
            }
        }
        pipeline
    }

    fn write_buffers(&self, point: &Point, pipeline: &mut Pipeline) {
        let unit = self.world.unit as usize;
        let mut memories = Vec::from_iter(self.world.inputs[0].buffers.iter().map(|buffer| buffer.bytes.clone()));
        let is_read = |buffer: usize| point.inputs.get(&Input::Size(buffer as u32));
        for (index, bytes) in memories.iter_mut().enumerate() {
            bytes.resize(
                is_read(index)
                    .map_or(bytes.len(), |&size| (size & self.world.alignment(index).wrapping_neg()) as usize),
                0,
            );
        }
        for (&(buffer, address), bits) in &point.memory {
            if let Some(bytes) = memories.get_mut(buffer).and_then(|bytes| bytes.get_mut(address..address + unit)) {
                bytes.copy_from_slice(&bits.to_le_bytes()[..unit]);
            }
        }
        let last_bound = std::cell::Cell::new(None);
        write_back(pipeline, |index| {
            last_bound.set(last_bound.get().max(Some(index)));
            &memories[index]
        });
        // The blocks of an array have one size.
        for buffer in pipeline.buffers.iter_mut().filter(|buffer| buffer.extent.is_none()) {
            let size = buffer.data.iter().map(Vec::len).max().unwrap_or(0);
            buffer.data.iter_mut().for_each(|block| block.resize(size, 0));
        }
        // The push constants are the memory that follows those of the buffers.
        let pushed = memories.get(last_bound.get().map_or(0, |last| last + 1));
        if let (Some(bytes), [block]) =
            (pushed.filter(|bytes| bytes.len().is_multiple_of(4)), &mut pipeline.push_constants[..])
        {
            block.values = vec![PushValue { format: DataFormat::Hex32, offset: 0, bytes: bytes.clone() }];
        }
    }

    fn write_stage_input(
        &self,
        pipeline: &mut Pipeline,
        [row, component, thread]: [usize; 3],
        bits: u64,
    ) -> Option<()> {
        let row = &self.world.rows[row];
        let input = pipeline.bindings.stage_inputs.iter().find(|input| {
            let spelt = Column::decode(&input.semantic, None, DataFormat::Hex32.component(), 1, std::iter::empty());
            row.is_at(&spelt.semantic, input.location)
        })?;
        let index = pipeline.buffer_index(&input.buffer)?;
        let buffer = &mut pipeline.buffers[index];
        let size = buffer.format.byte_len();
        let fits = (size as u32 == row.scalar.bytes() || row.scalar == Scalar::Bool)
            && component < buffer.element_len() / size;
        let start = fits.then(|| thread * buffer.element_len() + component * size)?;
        buffer.data[0].get_mut(start..start + size)?.copy_from_slice(&bits.to_le_bytes()[..size]);
        Some(())
    }
}

fn specialise(pipeline: &mut Pipeline, id: u32, bits: Option<&u64>) {
    for shader in &mut pipeline.shaders {
        let format = shader.specialization.iter().find(|constant| constant.id == id).map(|constant| constant.format);
        shader.specialization.retain(|constant| constant.id != id);
        let format = format.unwrap_or(DataFormat::UInt32);
        shader.specialization.extend(bits.map(|&bits| SpecializationConstant { id, format, bits }));
    }
}
