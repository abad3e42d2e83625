//! The IR's entry function, around the HLSL one.

use wavecheck_ir::{self as ir, Args, GlobalId, Imm, Op, Rate, Space, Stage, SystemValue};

use super::Lowerer;
use super::call::Mode;
use super::primitives::Stream;
use super::signature::{Inherited, Semantic, Signature, Tree};
use crate::ast::Mods;
use crate::error::Pos;
use crate::hir::{FunctionId, Passing, Storage, Variable};
use crate::limits;
use crate::types::{Patch, Qualified, Role, Type};

/// The entry point, and a hull shader's patch constant function.
pub(super) struct Plan<'a> {
    main: Phase<'a>,
    patch_constants: Option<Phase<'a>>,
}

/// A function that the fixed stages call, with where its parameters and result come from and go.
pub(super) struct Phase<'a> {
    function: FunctionId,
    /// That of its outputs.
    rate: Rate,
    params: Vec<Port<'a>>,
    modes: Vec<Mode<'a>>,
    result: Option<&'a Tree<'a>>,
}

#[derive(Clone, Copy)]
struct Port<'a> {
    source: Source<'a>,
    /// Where the value goes afterwards.
    output: Option<&'a Tree<'a>>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Nothing,
    Elements(&'a Tree<'a>),
    /// Outputs that the function writes as it goes.
    MeshOutputs(&'a Tree<'a>),
    MeshPayload,
    Stream(u32),
    RayPayload(GlobalId),
    HitAttributes,
}

struct Signatures<'a> {
    inputs: Signature,
    outputs: Signature,
    /// The patches declared so far, by the type of a control point. Both phases of a hull shader see the same ones.
    patches: Vec<(Patch, Type, &'a Tree<'a>)>,
}

/// What is declared: a parameter or a result.
#[derive(Clone, Copy)]
struct Declared<'a> {
    pos: Pos,
    name: &'a str,
    ty: Qualified,
    semantic: Option<&'a str>,
}

const MESH_OUTPUT: Mods = Mods::VERTICES.union(Mods::PRIMITIVES).union(Mods::INDICES);

impl<'a> Lowerer<'_, 'a> {
    /// Declares the signatures and asks for the functions. The code comes last, once the statics in use are known.
    pub(super) fn plan_entry(&mut self) -> Plan<'a> {
        let entry = self.unit.entry;
        let [inputs, outputs] = [Space::Input, Space::Output].map(Signature::new);
        let mut signatures = Signatures { inputs, outputs, patches: Vec::new() };
        let rate = if entry.stage == Stage::Hull { Rate::Vertex } else { Rate::Thread };
        let main = self.plan_phase(&mut signatures, entry.function, rate);
        let patch_constants = entry.patch_constants.map(|id| self.plan_phase(&mut signatures, id, Rate::Patch));
        for (id, variable) in self.program.variables.iter() {
            if variable.storage == Storage::Static && variable.init_has_effects {
                self.static_global(id);
            }
        }
        Plan { main, patch_constants }
    }

    fn plan_phase(&mut self, signatures: &mut Signatures<'a>, id: FunctionId, rate: Rate) -> Phase<'a> {
        let function = &self.program.functions[id];
        self.at(function.pos);
        let result = Declared { pos: function.pos, name: "result", ty: function.result, semantic: function.semantic };
        let result = (result.ty.ty != Type::Void).then(|| self.declare_output(signatures, result, rate));
        let mut phase = Phase { function: id, rate, params: Vec::new(), modes: Vec::new(), result };
        for param in function.params.iter().map(|&id| &self.program.variables[id]) {
            self.at(param.pos);
            let port = self.port(signatures, param, rate);
            let mut pointer = |space| {
                let ty = self.ir_type(param.ty.ty);
                Mode::Pointer(self.b.types.pointer(space, ty))
            };
            phase.modes.push(match port.source {
                Source::MeshOutputs(tree) => Mode::Scattered(tree, false),
                Source::RayPayload(_) => pointer(Space::Private),
                _ if port.output.is_some() => pointer(Space::Local),
                Source::Elements(tree) => Mode::Value(Some(tree)),
                _ => Mode::Value(None),
            });
            phase.params.push(port);
        }
        self.instance(id, phase.modes.clone());
        phase
    }

    fn port(&mut self, signatures: &mut Signatures<'a>, param: &Variable<'a>, rate: Rate) -> Port<'a> {
        let declared = Declared { pos: param.pos, name: param.name, ty: param.ty, semantic: param.semantic };
        let stage = self.unit.entry.stage;
        let passing = param.passing();
        let stream = self.program.types.as_object(param.ty.ty).filter(|it| matches!(it.kind.role, Role::Stream(_)));
        let source = match stream {
            Some(stream) if stage == Stage::Geometry => {
                let vertex = Declared { ty: param.ty.with_type(stream.element), ..declared };
                let number = self.unit.streams.len() as u32;
                signatures.outputs.stream = number;
                let outputs = self.declare_tree(&mut signatures.outputs, vertex, Rate::Thread, 1);
                self.unit.streams.push(Stream { vertex: stream.element, outputs });
                Source::Stream(number)
            }
            _ if stage.is_of_rays() => {
                let weight = self.program.types.contents(param.ty.ty).weight;
                if let Err(problem) = param.pos.within(weight, limits::SIGNATURE_SIZE, "the size of a payload") {
                    self.fail(problem);
                }
                if passing == Passing::In {
                    Source::HitAttributes
                } else {
                    Source::RayPayload(self.declare_ray_payload(param))
                }
            }
            _ if param.ty.mods.intersects(MESH_OUTPUT) => {
                Source::MeshOutputs(self.declare_mesh_output(signatures, declared))
            }
            _ if param.ty.mods.contains(Mods::PAYLOAD) => Source::MeshPayload,
            _ => {
                let input = (passing != Passing::Out).then(|| self.declare_input(signatures, declared));
                let output = (passing != Passing::In).then(|| self.declare_output(signatures, declared, rate));
                return Port { source: input.map_or(Source::Nothing, Source::Elements), output };
            }
        };
        Port { source, output: None }
    }

    fn declare_tree(&mut self, signature: &mut Signature, what: Declared<'a>, rate: Rate, count: u32) -> &'a Tree<'a> {
        let from = Inherited { pos: what.pos, name: what.name.into(), mods: Mods::empty(), rate, count };
        let tree = self.declare_elements(signature, what.ty, &mut what.semantic.map(Semantic::parse), &from);
        self.unit.arena.alloc(tree)
    }

    fn declare_input(&mut self, signatures: &mut Signatures<'a>, what: Declared<'a>) -> &'a Tree<'a> {
        let stage = self.unit.entry.stage;
        let array = self.program.types.as_array(what.ty.ty);
        let is_primitive = stage == Stage::Geometry && what.ty.mods.primitive().is_some();
        let Some(array) = array.filter(|array| array.patch.is_some() || is_primitive) else {
            let rate = if stage == Stage::Domain { Rate::Patch } else { Rate::Thread };
            return self.declare_tree(&mut signatures.inputs, what, rate, 1);
        };
        let signature = match (array.patch, stage) {
            (Some(Patch::Output), Stage::Hull) if array.len == self.unit.entry.threads[0] => &mut signatures.outputs,
            (Some(Patch::Output), Stage::Domain) | (Some(Patch::Input), Stage::Hull | Stage::Geometry) | (None, _) => {
                &mut signatures.inputs
            }
            _ => {
                let ty = self.program.types.show(what.ty.ty);
                self.fail(what.pos.invalid(format_args!("this {} shader has no `{ty}`", stage.info().attribute)));
                return &Tree::Plain;
            }
        };
        let known = signatures.patches.iter().find(|known| (Some(known.0), known.1) == (array.patch, array.element));
        let each = match known {
            Some(known) => known.2,
            None => self.declare_tree(
                signature,
                Declared { ty: what.ty.with_type(array.element), ..what },
                Rate::Vertex,
                array.len,
            ),
        };
        signatures.patches.extend(array.patch.map(|patch| (patch, array.element, each)));
        self.unit.arena.alloc(Tree::Repeated(each))
    }

    fn declare_output(&mut self, signatures: &mut Signatures<'a>, what: Declared<'a>, rate: Rate) -> &'a Tree<'a> {
        let tree = self.declare_tree(&mut signatures.outputs, what, rate, self.unit.entry.threads[0]);
        signatures.patches.extend((rate == Rate::Vertex).then_some((Patch::Output, what.ty.ty, tree)));
        tree
    }

    fn declare_mesh_output(&mut self, signatures: &mut Signatures<'a>, what: Declared<'a>) -> &'a Tree<'a> {
        let array = self.program.types.as_array(what.ty.ty);
        let Some(array) = array.filter(|array| array.len > 0 && self.unit.entry.stage == Stage::Mesh) else {
            self.fail(what.pos.invalid("vertices, primitives and indices are arrays that a mesh shader outputs"));
            return &Tree::Plain;
        };
        let mods = what.ty.mods;
        let semantic = if mods.contains(Mods::INDICES) { Some(SystemValue::Indices.semantic()) } else { what.semantic };
        let rate = if mods.contains(Mods::VERTICES) { Rate::Vertex } else { Rate::Primitive };
        let each = Declared { ty: what.ty.with_type(array.element), semantic, ..what };
        let each = self.declare_tree(&mut signatures.outputs, each, rate, array.len);
        self.unit.arena.alloc(Tree::Repeated(each))
    }

    pub(super) fn finish_entry(&mut self, plan: Plan<'a>) {
        self.at(self.program.functions[self.unit.entry.function].pos);
        if self.has_failed() {
            return;
        }
        self.sort_locations();
        self.run_initialisers();
        self.run_phase(plan.main);
        if let Some(phase) = plan.patch_constants {
            self.patch_constant_phase(phase);
        }
        self.store_ray_payload();
        self.b.ret(&[]);
    }

    /// Reads a function's inputs, calls it and writes its outputs.
    pub(super) fn run_phase(&mut self, phase: Phase<'a>) {
        let function = &self.program.functions[phase.function];
        let mut values = Args::new();
        let mut outputs = Vec::new();
        for ((&id, port), &mode) in function.params.iter().zip(phase.params).zip(&phase.modes) {
            let Variable { pos, ty, .. } = self.program.variables[id];
            self.at(pos);
            let argument = self.argument_from(port.source, ty.ty);
            let (Some(tree), Mode::Pointer(pointer)) = (port.output, mode) else {
                values.extend(argument);
                continue;
            };
            let copy = self.b.typed(Op::Var, Imm::None, &[], pointer);
            if let Some(value) = argument {
                self.b.store(copy, value);
            }
            values.push(copy);
            outputs.push((tree, id, copy));
        }
        self.at(function.pos);
        let result = self.call_instance(phase.function, phase.modes, &values);
        let index = phase.rate.is_arrayed().then(|| self.control_point());
        if let Some(tree) = phase.result {
            self.output(tree, function.result.ty, index, result);
        }
        for (tree, id, copy) in outputs {
            self.at(self.program.variables[id].pos);
            let value = self.b.load(copy);
            self.output(tree, self.program.variables[id].ty.ty, index, value);
        }
    }

    fn argument_from(&mut self, source: Source<'a>, ty: Type) -> Option<ir::Value> {
        Some(match source {
            Source::Nothing | Source::MeshOutputs(_) => return None,
            Source::Elements(tree) => {
                let place = self.scattered(tree, ty, None, None);
                self.load(place, ty)
            }
            Source::MeshPayload => self.read_payload(ty),
            Source::Stream(number) => self.b.i32(number),
            Source::HitAttributes => self.load_record(SystemValue::HitAttribute, ty),
            Source::RayPayload(global) => {
                let value = self.load_record(SystemValue::Payload, ty);
                let pointer = self.address(global);
                self.b.store(pointer, value);
                pointer
            }
        })
    }

    /// Writes outputs. `index` picks a control point.
    pub(super) fn output(&mut self, tree: &'a Tree<'a>, ty: Type, index: Option<ir::Value>, value: ir::Value) {
        let place = self.scattered(tree, ty, index, None);
        self.store(place, ty, value);
    }
}
