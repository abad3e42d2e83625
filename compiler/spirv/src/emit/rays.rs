//! The stages of a ray tracing pipeline. The IR matches payloads and attributes scalar by scalar, so each is written
//! as a struct of scalars, on both sides of a call.

use rspirv::spirv::{Capability, Op as S, StorageClass};
use wavecheck_ir::{GlobalId, InstData, Op, RayValue, Scalar, Space, Stage, SystemValue, Type, Value};

use super::Emitter;
use super::function::Body;
use super::shadows::Shadowed;
use super::spread::Spread;
use super::writer::{Ids, Writer};
use crate::binary::Id;
use crate::tables::{self, to_spirv};

/// The most members of a struct.
const MAX_RECORD_SCALARS: u32 = 16383;
/// `SkipTriangles` and `SkipAABBs`.
const PRIMITIVE_CULLING: u64 = 0x300;

impl Writer {
    /// Four columns of three.
    pub fn transform_type(&mut self) -> Id {
        let column = self.ty(Type::Num(Scalar::F32, 3));
        self.declare(S::TypeMatrix, &[column, 4])
    }

    /// A value of [`Writer::transform_type`], as the IR has it.
    pub fn transform_rows(&mut self, columns: Id) -> Id {
        let ty = RayValue::ObjectToWorld.ty(&mut self.types);
        let mut positions = (0..3).flat_map(|row| (0..4).map(move |column| [columns, column, row]));
        self.gather(ty, &mut |w, scalar| w.op(S::CompositeExtract, scalar, &positions.next().unwrap_or_default()))
    }

    /// A struct needs a member, even for a record with none.
    fn record_type(&mut self, scalars: &[Type]) -> Type {
        if scalars.len() > MAX_RECORD_SCALARS as usize {
            self.refuse(format!("a payload or attributes of more than {MAX_RECORD_SCALARS} scalars"));
        }
        self.types.structure(if scalars.is_empty() { &[Type::I32] } else { scalars })
    }
}

impl Emitter<'_> {
    pub(super) fn declare_ray_interface(&mut self) {
        let module = self.module;
        let incoming = match module.entry.stage {
            Stage::Callable => StorageClass::IncomingCallableDataKHR,
            _ => StorageClass::IncomingRayPayloadKHR,
        };
        self.declare_record(SystemValue::Payload, incoming);
        self.declare_record(SystemValue::HitAttribute, StorageClass::HitAttributeKHR);
        for (id, global) in module.globals.iter() {
            let Some(interface) = &global.interface else { continue };
            if interface.is(SystemValue::Payload) || interface.is(SystemValue::HitAttribute) {
                continue;
            }
            let value = RayValue::of(&interface.semantic).filter(|_| global.space == Space::Input);
            let Some((value, built_in)) = value.and_then(|value| Some((value, to_spirv(tables::RAY_INPUTS, value)?)))
            else {
                self.w.refuse(format!("{} in a ray stage", interface.semantic));
                continue;
            };
            let pointee = if value.is_transform() { self.w.transform_type() } else { self.w.ty(value.row()) };
            let variable = self.w.variable(StorageClass::Input, pointee, None);
            self.decorate_built_in(variable, built_in);
            // The IR's inputs never change, but a reported hit changes Vulkan's RayTmax.
            let shadows = vec![(self.global(id).0, global.ty)];
            let is_transposed = value.is_transform();
            let shadowed = Shadowed { variable, ty: value.row(), space: Space::Input, shadows, is_transposed };
            self.variables.shadowed.push(shadowed);
        }
    }

    /// One variable is both the input and the output, so the inputs are read before anything is stored.
    fn declare_record(&mut self, record: SystemValue, class: StorageClass) {
        let globals = self.module.globals.iter();
        let scalars: Vec<(GlobalId, u32, Space, Type)> = globals
            .filter_map(|(id, global)| {
                let interface = global.interface.as_ref().filter(|interface| interface.is(record))?;
                Some((id, interface.index, global.space, global.ty))
            })
            .collect();
        let Some(last) = scalars.iter().map(|scalar| scalar.1).max() else { return };
        let mut members = vec![Type::F32; last.min(MAX_RECORD_SCALARS) as usize + 1];
        for &(_, index, _, ty) in &scalars {
            if !matches!(ty, Type::Num(_, 1)) || index >= MAX_RECORD_SCALARS {
                self.w.refuse(format!("this type or index for {}", record.semantic()));
                return;
            }
            members[index as usize] = ty;
        }
        let ty = self.w.record_type(&members);
        let pointee = self.w.ty(ty);
        let variable = self.w.variable(class, pointee, None);
        let mut inputs = vec![None; members.len()];
        for (id, first, space, own) in scalars {
            if space == Space::Input {
                inputs[first as usize] = Some((self.global(id).0, own));
            } else {
                self.variables.spread.insert(id, Spread { variable, class, own, wanted: ty, is_arrayed: false, first });
            }
        }
        let mut shadows = Vec::new();
        for (input, member) in inputs.into_iter().zip(members) {
            let unread = self.w.ty(member);
            shadows.push(input.unwrap_or_else(|| (self.w.variable(StorageClass::Private, unread, None), member)));
        }
        self.variables.shadowed.push(Shadowed { variable, ty, space: Space::Input, shadows, is_transposed: false });
    }
}

impl Body<'_, '_> {
    /// Stores a value in the variable through which it goes to another stage. Gives that variable and its type.
    fn send_record(&mut self, class: StorageClass, value: Value) -> (Id, Type) {
        let whole = self.id(value);
        let w = &mut self.e.w;
        let mut leaves = Vec::new();
        w.flatten(whole, self.func.ty(value), &mut leaves);
        let (scalars, types): (Ids, Vec<Type>) = leaves.into_iter().unzip();
        let ty = w.record_type(&types);
        let records = &mut self.e.variables.records;
        if class == StorageClass::HitAttributeKHR && records.keys().any(|&(other, own)| other == class && own != ty) {
            w.refuse("reporting hits with attributes of two types");
        }
        let pointee = w.ty(ty);
        let variable = *records.entry((class, ty)).or_insert_with(|| w.variable(class, pointee, None));
        if !scalars.is_empty() {
            let record = w.op(S::CompositeConstruct, ty, &scalars);
            w.effect(S::Store, &[variable, record]);
        }
        (variable, ty)
    }

    fn receive_record(&mut self, (variable, record): (Id, Type), ty: Type) -> Id {
        let w = &mut self.e.w;
        let loaded = w.op(S::Load, record, &[variable]);
        let mut scalars = w.members(loaded, record).into_iter();
        w.gather(ty, &mut |_, _| scalars.next().map_or(0, |scalar| scalar.0))
    }

    /// Some ray flags need a capability.
    pub fn allow_flags(&mut self, flags: Value) {
        if self.func.as_bits(flags).is_none_or(|bits| bits & PRIMITIVE_CULLING != 0) {
            self.e.w.need(Capability::RayTraversalPrimitiveCullingKHR);
        }
    }

    /// Writes `trace` with each acceleration structure that a handle may be.
    pub fn with_scene(&mut self, scene: Value, trace: impl Fn(&mut Writer, Id)) {
        let handle = self.handle(scene);
        self.each_resource(handle, None, &mut |this, resource| {
            let (scene, _) = this.load_descriptor(handle, resource);
            trace(&mut this.e.w, scene);
            0
        });
    }

    pub fn ray(&mut self, data: &InstData) -> Option<Id> {
        let stage = self.e.module.entry.stage;
        let (&last, given) = data.args.split_last()?;
        let can_trace = matches!(stage, Stage::RayGeneration | Stage::ClosestHit | Stage::Miss);
        let record = match data.op {
            Op::TraceRay if can_trace => {
                let record = self.send_record(StorageClass::RayPayloadKHR, last);
                let ray = self.all_ids(&given[1..]);
                self.allow_flags(given[1]);
                self.with_scene(given[0], |w, scene| {
                    w.effect(S::TraceRayKHR, &[&[scene], &*ray, &[record.0]].concat())
                });
                record
            }
            Op::CallShader if can_trace || stage == Stage::Callable => {
                let record = self.send_record(StorageClass::CallableDataKHR, last);
                let shader = self.unsigned_arg(data, 0);
                self.e.w.effect(S::ExecuteCallableKHR, &[shader, record.0]);
                record
            }
            Op::ReportHit if stage == Stage::Intersection => {
                self.send_record(StorageClass::HitAttributeKHR, last);
                let hit = [self.id(given[0]), self.unsigned_arg(data, 1)];
                return Some(self.e.w.op(S::ReportIntersectionKHR, Type::BOOL, &hit));
            }
            Op::TraceRay | Op::CallShader | Op::ReportHit => {
                return Some(self.e.w.refuse(format!("`{}` in the {stage} stage", data.op.info().name)));
            }
            _ => return None,
        };
        Some(self.receive_record(record, self.func.ty(last)))
    }
}
