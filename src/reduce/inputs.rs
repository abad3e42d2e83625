//! Shrinks the pipeline of a finding: fewer groups, resources and bytes, and zeros or small numbers in the rest.

use wavecheck_pipeline::{Buffer, Pipeline};

use super::{Reducer, halvings};
use crate::input::PipelineFile;

/// Only this many numbers at the start of a buffer are simplified one by one.
const NUMBERS_TO_SIMPLIFY: usize = 32;

struct Shrinker<'r, 'a> {
    reducer: &'r mut Reducer<'a>,
    pipeline: Pipeline,
}

pub(super) fn shrink(reducer: &mut Reducer) {
    let Some(Ok(pipeline)) = reducer.case.inputs.pipeline.as_ref().map(PipelineFile::parse) else { return };
    let mut shrinker = Shrinker { reducer, pipeline };
    shrinker.shrink_launch();
    shrinker.drop_resources();
    for buffer in 0..shrinker.pipeline.buffers.len() {
        shrinker.shrink_data(buffer);
    }
}

impl Shrinker<'_, '_> {
    fn attempt(&mut self, edit: impl FnOnce(&mut Pipeline)) -> bool {
        if self.reducer.is_out_of_time() {
            return false;
        }
        let mut pipeline = self.pipeline.clone();
        edit(&mut pipeline);
        let file = PipelineFile::of(&pipeline);
        let changed = self.reducer.case.inputs.pipeline.as_ref().is_none_or(|current| current.text != file.text);
        let kept = changed && self.reducer.attempt(|case| case.inputs.pipeline = Some(file));
        if kept {
            self.pipeline = pipeline;
        }
        kept
    }

    fn edit_buffer(&mut self, buffer: usize, edit: impl FnOnce(&mut Buffer)) -> bool {
        self.attempt(|pipeline| edit(&mut pipeline.buffers[buffer]))
    }

    fn shrink_launch(&mut self) {
        self.attempt(|pipeline| pipeline.results.clear());
        for axis in 0..3 {
            while self.attempt(|pipeline| pipeline.dispatch.groups[axis] = pipeline.dispatch.groups[axis].div_ceil(2)) {
            }
        }
        self.attempt(|pipeline| pipeline.dispatch.helper_lanes.clear());
        let halve = |count: &mut Option<u32>, step: u32| {
            *count = count.map(|count| count.div_ceil(2).next_multiple_of(step).min(count))
        };
        while self.attempt(|pipeline| halve(&mut pipeline.dispatch.vertex_count, 1)) {}
        while self.attempt(|pipeline| halve(&mut pipeline.dispatch.pixel_count, 4)) {}
    }

    fn drop_resources(&mut self) {
        let buffers = self.pipeline.buffers.iter().map(|buffer| buffer.name.clone());
        let names: Vec<String> =
            buffers.chain(self.pipeline.samplers.iter().map(|sampler| sampler.name.clone())).collect();
        for name in names {
            self.attempt(|pipeline| {
                pipeline.buffers.retain(|buffer| buffer.name != name);
                pipeline.samplers.retain(|sampler| sampler.name != name);
                pipeline.sets.iter_mut().for_each(|set| set.retain(|resource| resource.name != name));
                pipeline.bindings.stage_inputs.retain(|input| input.buffer != name);
            });
        }
    }

    fn shrink_data(&mut self, buffer: usize) {
        let number = self.pipeline.buffers[buffer].format.byte_len();
        let length = self.pipeline.buffers[buffer].data.first().map_or(0, Vec::len);
        let zero = |from: usize, to: usize| {
            move |buffer: &mut Buffer| buffer.data.iter_mut().for_each(|block| block[from..to].fill(0))
        };
        if self.edit_buffer(buffer, zero(0, length)) {
            return;
        }
        // Buffers keep their length: a shorter one would be read out of bounds, which some devices leave undefined.
        let mut live = length / number;
        while live > 1 && self.edit_buffer(buffer, zero(live / 2 * number, length)) {
            live /= 2;
        }
        let live = live.min(NUMBERS_TO_SIMPLIFY);
        for run in halvings(live) {
            for start in (0..live).step_by(run) {
                self.edit_buffer(buffer, zero(start * number, (start + run).min(live) * number));
            }
        }
    }
}
