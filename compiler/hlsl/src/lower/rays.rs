//! Ray queries, and what the stages of a ray tracing pipeline do.

use wavecheck_ir::{self as ir, Args, Constant, Imm, Marks, Op, RayValue, Space, Stage, SystemValue};

use super::intrinsic::Call;
use super::place::Place;
use super::{Lowerer, loc};
use crate::hir::{Argument, Storage, Variable};
use crate::intrinsics::RayAction;
use crate::types::{Role, Shape, Type};

/// Whether a stage may do this.
fn is_allowed(action: RayAction, stage: Stage) -> bool {
    use Stage::{AnyHit, Callable, ClosestHit, Intersection, Miss, RayGeneration};
    match action {
        RayAction::Launch(_) => stage.is_of_rays(),
        RayAction::Input(_) => matches!(stage, Intersection | AnyHit | ClosestHit | Miss),
        RayAction::Trace => matches!(stage, RayGeneration | ClosestHit | Miss),
        RayAction::Call => matches!(stage, RayGeneration | ClosestHit | Miss | Callable),
        RayAction::Report => stage == Intersection,
        RayAction::End(_) => stage == AnyHit,
        RayAction::QueryTrace | RayAction::Candidate(_) | RayAction::Committed(_) => true,
    }
}

impl<'a> Lowerer<'_, 'a> {
    /// A new ray query. Anything else is undefined.
    pub(super) fn made_of_nothing(&mut self, ty: Type) -> ir::Value {
        let Some(Role::RayQuery(flags)) = self.program.types.role(ty) else { return self.undef(ty) };
        let flags = self.b.i32(flags);
        self.b.op(Op::NewQuery, &[flags])
    }

    /// Makes each ray query in a variable that has no initialiser.
    pub(super) fn start_queries(&mut self, place: Place<'a>, ty: Type) {
        if !self.program.types.contents(ty).ray_queries {
            return;
        }
        if let Type::Object(_) = ty {
            let query = self.made_of_nothing(ty);
            return self.store(place, ty, query);
        }
        for (member, ty) in self.members(place, ty) {
            self.start_queries(member, ty);
        }
    }

    pub(super) fn ray_action(&mut self, call: &Call<'a>, action: RayAction) -> Option<ir::Value> {
        let stage = self.unit.entry.stage;
        if !is_allowed(action, stage) {
            let name = call.intrinsic.name;
            self.fail(self.pos.invalid(format_args!("the {} stage cannot call `{name}`", stage.info().attribute)));
            return None;
        }
        let inputs = &call.inputs[..];
        let value = match action {
            RayAction::Launch(op) => self.b.op(op, &[]),
            RayAction::Input(RayValue::T) if stage == Stage::Intersection => self.ports().nearest_distance(),
            RayAction::Input(value) => self.ports().ray_input(value),
            RayAction::Candidate(value) => self.ask_query(Op::QueryCandidate, value, inputs[0]),
            RayAction::Committed(value) => self.ask_query(Op::QueryCommitted, value, inputs[0]),
            RayAction::Report => {
                let attributes = self.record_of(inputs[2], call.args[2].formal);
                self.ports().report_hit(inputs[0], inputs[1], attributes)
            }
            RayAction::QueryTrace => {
                let args = self.with_ray_spread(inputs);
                self.b.effect(Op::QueryTrace, Imm::None, &args);
                return None;
            }
            RayAction::Trace => {
                let args = self.with_ray_spread(inputs);
                self.hand_over(Op::TraceRay, args, call.reference?);
                return None;
            }
            RayAction::Call => {
                self.hand_over(Op::CallShader, call.inputs.clone(), call.reference?);
                return None;
            }
            RayAction::End(op) => {
                self.store_ray_payload();
                // The scope lets the expression around the call be built to its end.
                let scope = self.b.scope(&[]);
                self.within(scope, 0, |this| this.b.effect(op, Imm::None, &[]));
                return None;
            }
        };
        Some(if call.result.shape() == Shape::Matrix(4, 3) { self.math(call, |m| m.transpose(value)) } else { value })
    }

    fn ask_query(&mut self, op: Op, value: RayValue, query: ir::Value) -> ir::Value {
        let ty = value.ty(self.b.types);
        self.b.typed(op, Imm::Ray(value), &[query], ty)
    }

    /// The operands, with the fields of the `RayDesc` that comes last in its place.
    fn with_ray_spread(&mut self, inputs: &[ir::Value]) -> Args {
        let mut args = Args::from_slice(inputs);
        if let Some(ray) = args.pop() {
            args.extend((0..4).map(|field| self.b.extract(ray, field)));
        }
        args
    }

    /// An op that takes a payload last, and gives it back.
    fn hand_over(&mut self, op: Op, mut args: Args, (place, ty): (Place<'a>, Type)) {
        let payload = self.load(place, ty);
        args.push(self.record_of(payload, ty));
        let returned = self.b.op(op, &args);
        let payload = self.value_of_record(returned, ty);
        self.store(place, ty, payload);
    }

    /// A value with its scalars in the order in which other stages see them.
    fn record_of(&mut self, value: ir::Value, ty: Type) -> ir::Value {
        let stored = self.stored_type(ty.into());
        self.turn_matrices(value, ty.into(), stored)
    }

    fn value_of_record(&mut self, record: ir::Value, ty: Type) -> ir::Value {
        let wanted = self.ir_type(ty);
        self.turn_matrices(record, ty.into(), wanted)
    }

    /// The incoming payload or attributes.
    pub(super) fn load_record(&mut self, record: SystemValue, ty: Type) -> ir::Value {
        let stored = self.stored_type(ty.into());
        let value = self.ports().load_record(record, stored);
        self.value_of_record(value, ty)
    }

    /// Declares the global that holds the payload, where every way out of the stage can find it.
    pub(super) fn declare_ray_payload(&mut self, param: &Variable<'a>) -> ir::GlobalId {
        let global = ir::Global {
            name: param.name.into(),
            space: Space::Private,
            ty: self.ir_type(param.ty.ty),
            initial: Constant::Undef,
            marks: Marks::empty(),
            interface: None,
            loc: loc(param.pos),
        };
        let global = self.unit.globals.push(global);
        self.unit.ray_payload = Some((global, param.ty.ty));
        global
    }

    pub(super) fn store_ray_payload(&mut self) {
        let Some((global, ty)) = self.unit.ray_payload else { return };
        let pointer = self.address(global);
        let value = self.b.load(pointer);
        let record = self.record_of(value, ty);
        self.ports().store_payload(record);
    }

    /// Whether argument number `at` is in an any-hit shader's payload, and no other is. DXC makes no copy of it then,
    /// so what the callee writes is kept even if it ends the shader.
    pub(super) fn is_payload_in_place(&self, args: &[Argument<'a>], at: usize, pointer: ir::Value) -> bool {
        let root = args[at].expr.root();
        self.unit.entry.stage == Stage::AnyHit
            && self.space(pointer) == Some(Space::Private)
            && args[at].formal == args[at].expr.ty
            && root.is_some_and(|id| self.program.variables[id].storage == Storage::Local)
            && args.iter().filter(|other| other.expr.root() == root).count() == 1
    }
}
