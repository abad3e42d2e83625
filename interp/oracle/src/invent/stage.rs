//! Writes the launch of an invented pipeline: its groups and payload, or its vertices, primitives, pixels or rays.

use wavecheck_interp::signature::from_number;
use wavecheck_ir::{RayValue, Scalar, Stage, SystemValue};
use wavecheck_pipeline::{Buffer, StageInput};

use super::Writer;
use super::demand::{Demand, Range, Uses};
use super::fill::{Filler, block_format, get, put};
use super::needs::{InputNeed, Needs, Slots};
use super::operands::REACHED_ELEMENTS;
use super::sizes::{Fit, SAMPLES};
use super::style::{Slot, Threads};

/// Vertices or pixels: enough for several small waves, or with wave ops for part of a large one.
const THREADS: u32 = 32;
const THREADS_WITH_WAVE_OPS: u32 = REACHED_ELEMENTS - 4;
const PATCHES: u32 = 8;
/// Where a draw starts, in the styles in which that is not at zero.
const FIRST_VERTEX: u32 = 3;
const FIRST_INSTANCE: u32 = 2;
/// The semantics of vectors that have length one.
const DIRECTIONS: [&str; 4] = ["NORMAL", "TANGENT", "BINORMAL", "BITANGENT"];

impl Writer<'_> {
    pub fn groups(&mut self) {
        self.pipeline.dispatch.groups = self.filler.style.sizes.groups;
        let payload = &self.needs.payload;
        if !payload.0.is_empty() {
            let (name, bytes) = (self.unique("payload"), self.filler.structures(payload, payload.byte_len(), 1));
            self.pipeline.buffers.push(Buffer::new(&name, block_format(payload, bytes.len()), bytes));
            self.pipeline.bindings.payload = Some(name);
        }
    }

    pub fn stage_inputs(&mut self, stage: Stage) {
        let lone = self.filler.style.threads == Threads::Lone && self.needs.writes_memory;
        let threads = if self.needs.uses_waves { THREADS_WITH_WAVE_OPS } else { THREADS };
        let (dispatch, rng) = (&mut self.pipeline.dispatch, &mut self.filler.rng);
        let threads = match stage {
            Stage::Vertex => *dispatch.vertex_count.insert(if lone { 1 } else { threads }),
            Stage::Pixel => *dispatch.pixel_count.insert(if lone { 4 } else { threads }),
            _ if stage.is_of_rays() => {
                let (needs, groups) = (self.needs, self.filler.style.sizes.groups);
                let along = |axis: usize| if needs.group_axes[axis] { needs.threads[axis] * groups[axis] } else { 1 };
                dispatch.groups = match needs.group_axes {
                    [false, false, false] if !lone => [needs.threads[0], needs.threads[1], 1],
                    _ => [0, 1, 2].map(along),
                };
                dispatch.answer_seed = rng.u32(..);
                dispatch.groups.iter().product()
            }
            // A primitive takes its vertices from the elements that follow its own.
            _ => {
                dispatch.primitive_count = Some(if lone {
                    1
                } else if stage == Stage::Hull {
                    PATCHES
                } else {
                    threads
                });
                threads
            }
        };
        if stage == Stage::Pixel {
            // One lane of each quad is always live.
            let is_helper = |lane: &u32| lane % 4 != lane / 4 % 4 && (lone || (*lane >= 4 && rng.u32(..6) == 0));
            dispatch.helper_lanes = (0..threads).filter(is_helper).collect();
        }
        for input in &self.needs.inputs {
            let (slots, bytes) = (input.slots(stage), self.filler.stage_input(self.needs, input, threads, stage));
            let name = match input.location {
                Some(location) if input.semantic.is_empty() => self.unique(&format!("location{location}")),
                _ => self.unique(&input.semantic),
            };
            let buffer = Buffer::new(&name, block_format(&slots, bytes.len()), bytes);
            self.pipeline.buffers.push(Buffer { channels: input.components.len() as u32, ..buffer });
            let (semantic, location) = (input.semantic.clone(), input.location);
            self.pipeline.bindings.stage_inputs.push(StageInput { semantic, location, buffer: name });
        }
    }
}

impl InputNeed {
    /// The type that its components are stored in. An 8-bit integer has no format of its own.
    pub fn scalar(&self) -> Scalar {
        self.components.first().map(|slot| slot.scalar).filter(|&scalar| scalar != Scalar::I8).unwrap_or(Scalar::I16)
    }

    pub fn system(&self) -> Option<SystemValue> {
        SystemValue::of(&self.semantic)
    }

    pub fn is_pixel_position(&self, stage: Stage) -> bool {
        self.system() == Some(SystemValue::Position) && stage == Stage::Pixel
    }

    /// The values that the system can give a component.
    pub fn system_range(&self, stage: Stage, component: usize) -> Range {
        use SystemValue::*;
        match (self.system(), RayValue::of(&self.semantic)) {
            _ if self.is_pixel_position(stage) && component == 2 => Range::new(0.0, 1.0),
            _ if self.is_pixel_position(stage) => Range::new(1.0 / 64.0, 16384.0),
            (Some(IsFrontFace | InnerCoverage | CullPrimitive), _) => Range::below(2),
            (Some(SampleIndex | ViewId), _) => Range::below(SAMPLES),
            (Some(VertexId | InstanceId | PrimitiveId), _) => Range::NOT_NEGATIVE,
            (Some(GsInstanceId), _) => Range::below(32),
            (Some(DomainLocation), _) => Range::new(0.0, 1.0),
            (_, Some(RayValue::HitKind)) => Range::below(256),
            (_, Some(RayValue::Flags)) => Range::below(1024),
            (_, Some(value)) if value.row().width() == 1 => Range::NOT_NEGATIVE,
            _ => Range::ALL,
        }
    }

    /// The input that says where this one starts counting, and a start to give it.
    pub fn start(&self) -> Option<(SystemValue, u32)> {
        use SystemValue::*;
        match self.system()? {
            VertexId | StartVertexLocation => Some((StartVertexLocation, FIRST_VERTEX)),
            InstanceId | StartInstanceLocation => Some((StartInstanceLocation, FIRST_INSTANCE)),
            _ => None,
        }
    }

    fn slots(&self, stage: Stage) -> Slots {
        let slot = |(index, slot): (usize, &Slot)| {
            let mut demand = Demand::from(self.system_range(stage, index));
            demand.add(&slot.demand);
            (index as u32 * self.scalar().bytes(), Slot { scalar: self.scalar(), demand })
        };
        Slots(self.components.iter().enumerate().map(slot).collect())
    }
}

/// The numbers of one input, for each thread and component.
struct Grid {
    bytes: Vec<u8>,
    scalar: Scalar,
    width: usize,
}

impl Grid {
    fn offset(&self, thread: usize, component: usize) -> usize {
        (thread * self.width + component) * self.scalar.bytes() as usize
    }

    fn get(&self, thread: usize, component: usize) -> f64 {
        let bits = get(&self.bytes, self.offset(thread, component), self.scalar);
        if self.scalar.is_float() { self.scalar.float_value(bits) } else { bits as f64 }
    }

    fn set(&mut self, thread: usize, component: usize, value: f64) {
        let offset = self.offset(thread, component);
        put(&mut self.bytes, offset, self.scalar, from_number(self.scalar, value));
    }
}

impl Filler {
    pub fn stage_input(&mut self, needs: &Needs, input: &InputNeed, threads: u32, stage: Stage) -> Vec<u8> {
        let (slots, scalar, width) = (input.slots(stage), input.scalar(), input.components.len());
        let mut grid = Grid { bytes: self.structures(&slots, slots.byte_len(), threads), scalar, width };
        let is_lifelike = self.style.sizes.fit == Fit::Matched && scalar.is_float();
        if is_lifelike && stage == Stage::Pixel {
            self.interpolate(&mut grid, &slots, threads as usize);
        }
        let is_dotted = width == 3 && slots.0.values().all(|slot| slot.demand.uses.contains(Uses::DIRECTION));
        if is_lifelike && width >= 3 && (is_dotted || DIRECTIONS.iter().any(|name| input.semantic.starts_with(name))) {
            (0..threads as usize).for_each(|thread| normalise(&mut grid, thread));
        }
        if input.is_pixel_position(stage) {
            self.place_pixels(&mut grid, threads as usize);
        }
        if let Some((semantic, first)) = input.start() {
            let is_offset =
                self.style.sizes.fit != Fit::Matched && needs.inputs.iter().any(|it| it.system() == Some(semantic));
            let (first, count) = (f64::from(first * u32::from(is_offset)), input.components[0].demand.range.high + 1.0);
            for thread in 0..threads as usize {
                let own = match input.system() {
                    Some(SystemValue::VertexId) if self.style.threads != Threads::Alike => {
                        thread as f64 % count.max(1.0).floor()
                    }
                    own if own == Some(semantic) => 0.0,
                    _ => grid.get(thread, 0) % f64::from(1 << 30),
                };
                grid.set(thread, 0, first + own);
            }
        }
        grid.bytes
    }

    /// Brings the pixels of each quad close to its first, as the rasteriser would, each quad on a scale of its own.
    fn interpolate(&mut self, grid: &mut Grid, slots: &Slots, threads: usize) {
        for first in (0..threads).step_by(4) {
            let scale = 0.25 / f64::from(1 << self.rng.u32(..5));
            let varying =
                slots.0.values().enumerate().filter(|(_, slot)| !slot.demand.uses.contains(Uses::PLACES_WRITE));
            for (component, thread) in
                varying.flat_map(|(at, _)| (first + 1..first + 4).map(move |thread| (at, thread)))
            {
                let (origin, own) = (grid.get(first, component), grid.get(thread, component));
                grid.set(thread, component, origin + (own - origin) * scale);
            }
        }
    }

    /// Puts each quad on four pixels of its own, at their centres.
    fn place_pixels(&mut self, grid: &mut Grid, threads: usize) {
        let [across, down, _] = self.style.sizes.resolution.map(|pixels| pixels as usize / 2);
        let mut quads: Vec<u32> = (0..(across * down).max(threads) as u32).collect();
        quads.sort_by_cached_key(|_| self.rng.u32(..));
        for thread in 0..threads {
            let quad = quads[thread / 4] as usize;
            let place = [quad % across * 2 + thread % 2, quad / across * 2 + thread / 2 % 2];
            (0..grid.width.min(2)).for_each(|axis| grid.set(thread, axis, place[axis] as f64 + 0.5));
        }
    }
}

fn normalise(grid: &mut Grid, thread: usize) {
    let vector = [0, 1, 2].map(|axis| grid.get(thread, axis));
    let length = vector.iter().map(|part| part * part).sum::<f64>().sqrt();
    for (axis, part) in vector.into_iter().enumerate().filter(|_| length.is_normal()) {
        grid.set(thread, axis, part / length);
    }
}
