//! Runs a ray tracing pipeline. The generation shader runs in waves, and each stage that a ray leads to in a thread
//! of its own.

use wavecheck_interp::engine::{Answer, Callees, Effect, Memory, Order, Program, Run, Settings};
use wavecheck_interp::image::Approx;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::rays::{Hit, Number, Ray, RayFlags, Scene, Traversal};
use wavecheck_interp::signature::input_globals;
use wavecheck_ir::{Module, Op, RayValue, Stage, SystemValue};
use wavecheck_pipeline::{HitGroup, Pipeline, PipelineError, RayTracing, ShaderRecord};

use crate::bind::{SHADER_RECORD, Storage, bind_resources, storage, write_back};

/// Callable shaders have no limit of their own but the stack.
const MAX_NESTING: u32 = 64;

/// Is shown each run of each module, and should fail unless the run finished.
type Observer<'a, E> = dyn FnMut(&Module, &Inputs, &Run) -> Result<(), E> + 'a;

struct Linked<'a> {
    module: &'a Module,
    program: &'a Program,
    inputs: Inputs,
}

struct Dispatcher<'a, 'o, E> {
    table: &'a RayTracing,
    stages: &'a [Linked<'a>],
    /// By their numbers.
    scenes: Vec<std::sync::Arc<Scene>>,
    settings: Settings,
    /// The memories that all stages share, as they are now.
    buffers: Vec<Vec<u8>>,
    observe: &'a mut Observer<'o, E>,
    failure: Option<E>,
}

/// Where a thread stands: its ray's place in the launch, and the rays and the calls of any kind that led to it.
#[derive(Clone, Copy, Default)]
struct Position {
    ray: u32,
    depth: u32,
    nesting: u32,
}

/// What an intersection shader reported, or a triangle's own.
#[derive(Clone, Default)]
struct Report {
    kind: Option<u64>,
    attributes: Vec<u64>,
}

/// A ray under way.
struct Search<'a> {
    traversal: Traversal,
    payload: Vec<u64>,
    /// Of the candidate, and of what is committed.
    record: Option<(&'a ShaderRecord, &'a HitGroup)>,
    nearest: Report,
    has_ended: bool,
}

/// What a thread starts with, besides its payload.
type Given<'g> = Option<(&'g Traversal, Option<Hit>, &'g Report)>;

struct Caller<'c, 'a, 'o, E> {
    dispatcher: &'c mut Dispatcher<'a, 'o, E>,
    position: Position,
    /// That of an intersection shader.
    search: Option<&'c mut Search<'a>>,
}

/// Runs a pipeline that has a shader table, on any modules that have its entry points.
pub fn dispatch_rays<E: From<PipelineError>>(
    pipeline: &mut Pipeline,
    modules: &[(&Module, &Program)],
    settings: &Settings,
    observe: &mut Observer<E>,
) -> Result<(), E> {
    let table =
        pipeline.ray_tracing.as_ref().ok_or_else(|| PipelineError::new(0, "there is no `ShaderBindingTable`"))?;
    let link = |shader: &wavecheck_pipeline::Shader| {
        let missing = || {
            PipelineError::new(shader.line, format!("no shader has a {} stage named `{}`", shader.stage, shader.entry))
        };
        let &(module, program) =
            modules.iter().find(|it| is_entry(it.0, shader.stage, &shader.entry)).ok_or_else(missing)?;
        Ok(Linked { module, program, inputs: bind_resources(pipeline, module)? })
    };
    let stages = pipeline.shaders.iter().map(link).collect::<Result<Vec<_>, PipelineError>>()?;
    let scenes = pipeline.structures.top.iter().map(|top| pipeline.scenes(&top.name)).collect::<Result<Vec<_>, _>>()?;
    let shared = storage(pipeline).iter().filter(|place| !matches!(place, Storage::PushConstants)).count();
    let buffers = stages[0].inputs.buffers[..shared].iter().map(|buffer| buffer.bytes.clone()).collect();
    let mut dispatcher = Dispatcher {
        table,
        stages: &stages,
        scenes: scenes.concat(),
        settings: *settings,
        buffers,
        observe,
        failure: None,
    };
    let record = &table.generation;
    if let Some((stage, mut inputs)) = dispatcher.prepare(Stage::RayGeneration, &record.name, record, None, &[]) {
        inputs.launch =
            Launch::Threads { helpers: vec![false; pipeline.dispatch.groups.iter().product::<u32>() as usize] };
        dispatcher.run(stage, inputs, Position::default(), None, &mut Vec::new());
    }
    let Dispatcher { buffers, failure, .. } = dispatcher;
    failure.map_or(Ok(()), Err)?;
    write_back(pipeline, |index| &buffers[index]);
    Ok(())
}

fn is_entry(module: &Module, stage: Stage, name: &str) -> bool {
    module.entry.stage == stage && module.entry_name() == name
}

fn bits(cells: &[(wavecheck_ir::Scalar, wavecheck_interp::engine::Cell)]) -> Vec<u64> {
    cells.iter().map(|(_, cell)| cell.bits).collect()
}

fn exact(bits: u64) -> Approx {
    Approx { value: f32::from_bits(bits as u32), error: 0.0 }
}

impl<'a, E: From<PipelineError>> Dispatcher<'a, '_, E> {
    fn fail<T>(&mut self, message: String) -> Option<T> {
        self.failure.get_or_insert(PipelineError::new(self.table.line, message).into());
        None
    }

    /// The record at an index. A table with none has null shaders only.
    fn record(&mut self, records: &'a [ShaderRecord], index: u64, key: &str) -> Option<Option<&'a ShaderRecord>> {
        match records.get(index as usize) {
            None if !records.is_empty() => {
                self.fail(format!("a shader asks for record {index} of `{key}`, which has {}", records.len()))
            }
            record => Some(record),
        }
    }

    fn prepare(
        &self,
        stage: Stage,
        name: &str,
        record: &ShaderRecord,
        given: Given,
        payload: &[u64],
    ) -> Option<(&'a Linked<'a>, Inputs)> {
        let linked = self.stages.iter().find(|it| is_entry(it.module, stage, name))?;
        let mut inputs = Inputs { launch: Launch::Threads { helpers: vec![false] }, ..linked.inputs.clone() };
        for buffer in inputs.buffers.iter_mut().filter(|buffer| buffer.name == SHADER_RECORD) {
            buffer.bytes.clone_from(&record.data);
        }
        for (id, interface, _) in input_globals(linked.module) {
            let scalar = |all: &[u64]| Vec::from_iter(all.get(interface.index as usize).copied());
            let values = match (interface.system(), RayValue::of(&interface.semantic), given) {
                (Some(SystemValue::Payload), ..) => scalar(payload),
                (Some(SystemValue::HitAttribute), _, Some((.., report))) => scalar(&report.attributes),
                (_, Some(RayValue::HitKind), Some((.., &Report { kind: Some(kind), .. }))) => vec![kind],
                (_, Some(value), Some((traversal, hit, _))) => {
                    traversal.value(value, hit.as_ref()).unwrap_or_default().into_iter().map(Number::bits).collect()
                }
                _ => Vec::new(),
            };
            inputs.stage_inputs.push((id, values));
        }
        Some((linked, inputs))
    }

    /// Gives the last thing that the first thread handed on, if there was one.
    fn run(
        &mut self,
        stage: &Linked,
        mut inputs: Inputs,
        position: Position,
        search: Option<&mut Search<'a>>,
        payload: &mut [u64],
    ) -> Option<Option<Op>> {
        if position.nesting > MAX_NESTING {
            return self.fail(format!("shaders call each other deeper than the limit of {MAX_NESTING}"));
        }
        inputs.rays.first = position.ray;
        for (buffer, bytes) in inputs.buffers.iter_mut().zip(&self.buffers) {
            buffer.bytes.clone_from(bytes);
        }
        let settings = self.settings;
        let run = stage.program.run_with(&inputs, &settings, &mut Caller { dispatcher: self, position, search });
        if self.failure.is_none() {
            self.failure = (self.observe)(stage.module, &inputs, &run).err();
        }
        self.keep(&run.memories);
        for output in &run.outputs {
            let interface =
                stage.module.globals[output.global].interface.as_ref().filter(|it| it.is(SystemValue::Payload));
            if let Some((bits, cell)) =
                interface.and_then(|it| payload.get_mut(it.index as usize)).zip(output.cells.first())
            {
                *bits = cell.bits;
            }
        }
        self.failure.is_none().then(|| Some(run.effects.get(&0)?.0.last()?.op))
    }

    fn keep(&mut self, memories: &[Memory]) {
        for (bytes, memory) in self.buffers.iter_mut().zip(memories) {
            bytes.copy_from_slice(memory.bytes());
        }
    }

    fn trace(&mut self, effect: &Effect, position: Position) -> Option<Vec<u64>> {
        let table = self.table;
        if position.depth > table.max_depth {
            return self
                .fail(format!("rays are traced deeper than the `MaxTraceRecursionDepth` of {}", table.max_depth));
        }
        let operands = bits(&effect.operands);
        let [scene, flags, mask, first_group, stride, miss] = std::array::from_fn(|at| operands[at]);
        let ray = Ray::new(flags as u32 | table.flags, mask as u32, std::array::from_fn(|at| exact(operands[6 + at])));
        let Some(scene) = self.scenes.get(scene as usize).cloned() else {
            return self.fail("a ray is traced through no scene".into());
        };
        let traversal = Traversal::new(scene, ray, Order::Forward);
        let mut search = Search {
            traversal,
            payload: bits(effect.record()),
            record: None,
            nearest: Report::default(),
            has_ended: false,
        };
        let group_of = |this: &mut Self, traversal: &Traversal, hit: &Hit| {
            let index =
                first_group + stride * u64::from(hit.geometry) + u64::from(traversal.instance(hit).contribution);
            Some(this.record(&table.hits, index, "HitGroup")?.and_then(|record| Some((record, table.group(record)?))))
        };
        while !search.has_ended && search.traversal.proceed() {
            let hit = search.traversal.candidate?;
            search.record = group_of(self, &search.traversal, &hit)?;
            if hit.is_box {
                self.intersect(&mut search, hit, position)?;
            } else {
                self.offer(&mut search, hit, Report::of_triangle(&hit), position)?;
            }
        }
        let Search { traversal, mut payload, nearest, .. } = search;
        let (stage, called, report) = match traversal.committed {
            Some(_) if ray.flags.contains(RayFlags::SKIP_CLOSEST_HIT) => return Some(payload),
            Some(hit) => {
                let called = group_of(self, &traversal, &hit)?
                    .and_then(|(record, group)| Some((record, group.closest_hit.as_ref()?)));
                (Stage::ClosestHit, called, if hit.is_box { nearest } else { Report::of_triangle(&hit) })
            }
            None => {
                (Stage::Miss, self.record(&table.misses, miss, "Miss")?.map(|it| (it, &it.name)), Report::default())
            }
        };
        if let Some((record, name)) = called {
            let (stage, inputs) =
                self.prepare(stage, name, record, Some((&traversal, traversal.committed, &report)), &payload)?;
            self.run(stage, inputs, position, None, &mut payload)?;
        }
        Some(payload)
    }

    fn intersect(&mut self, search: &mut Search<'a>, hit: Hit, position: Position) -> Option<()> {
        let Some((record, HitGroup { intersection: Some(name), .. })) = search.record else { return Some(()) };
        let t = search.traversal.committed.map_or(search.traversal.ray.t_max, |nearest| nearest.t);
        let (stage, inputs) = self.prepare(
            Stage::Intersection,
            name,
            record,
            Some((&search.traversal, Some(Hit { t, ..hit }), &Report::default())),
            &[],
        )?;
        self.run(stage, inputs, position, Some(search), &mut []).map(drop)
    }

    /// Lets the any-hit shader decide on a hit, and says whether it was accepted.
    fn offer(&mut self, search: &mut Search<'a>, hit: Hit, report: Report, position: Position) -> Option<bool> {
        let mut verdict = None;
        if let (false, Some((record, HitGroup { any_hit: Some(name), .. }))) = (hit.is_opaque, search.record) {
            let (stage, inputs) = self.prepare(
                Stage::AnyHit,
                name,
                record,
                Some((&search.traversal, Some(hit), &report)),
                &search.payload,
            )?;
            verdict = self.run(stage, inputs, position, None, &mut search.payload)?;
        }
        let is_accepted = verdict != Some(Op::IgnoreHit);
        if is_accepted {
            search.traversal.commit(hit);
            search.nearest = report;
            search.has_ended =
                verdict == Some(Op::AcceptHit) || search.traversal.ray.flags.contains(RayFlags::ACCEPT_FIRST_HIT);
        }
        Some(is_accepted)
    }

    fn call(&mut self, effect: &Effect, position: Position) -> Option<Vec<u64>> {
        let mut parameter = bits(effect.record());
        if let Some(record) = self.record(&self.table.callables, effect.operands[0].1.bits, "Callable")? {
            let (stage, inputs) = self.prepare(Stage::Callable, &record.name, record, None, &parameter)?;
            self.run(stage, inputs, position, None, &mut parameter)?;
        }
        Some(parameter)
    }
}

impl Report {
    fn of_triangle(hit: &Hit) -> Self {
        Self { kind: None, attributes: hit.barycentrics.map(|weight| weight.value.to_bits().into()).into() }
    }
}

impl<E: From<PipelineError>> Callees for Caller<'_, '_, '_, E> {
    fn call(&mut self, thread: u32, effect: &Effect, memories: &mut [Memory]) -> Option<Answer> {
        let Position { ray, depth, nesting } = self.position;
        let position =
            Position { ray: ray + thread, depth: depth + u32::from(effect.op == Op::TraceRay), nesting: nesting + 1 };
        self.dispatcher.keep(memories);
        let answer = match (effect.op, &mut self.search) {
            (Op::TraceRay, _) => Answer { bits: self.dispatcher.trace(effect, position)?, ends_thread: false },
            (Op::CallShader, _) => Answer { bits: self.dispatcher.call(effect, position)?, ends_thread: false },
            (_, Some(search)) => {
                let report = Report { kind: Some(effect.operands[1].1.bits), attributes: bits(effect.record()) };
                let is_accepted = match search.traversal.box_at(exact(effect.operands[0].1.bits)) {
                    Some(hit) => self.dispatcher.offer(search, hit, report, position)?,
                    None => false,
                };
                Answer { bits: vec![is_accepted.into()], ends_thread: search.has_ended }
            }
            (_, None) => return self.dispatcher.fail("a hit is reported outside an intersection shader".into()),
        };
        for (memory, bytes) in memories.iter_mut().zip(&self.dispatcher.buffers) {
            memory.overwrite(bytes);
        }
        Some(answer)
    }
}
