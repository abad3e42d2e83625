//! Globals: private and shared variables, and the stage's inputs and outputs.
//!
//! Where Vulkan wants another type than the shader's, the shader works on a private shadow that `shadows` copies in or
//! out, or else `spread` translates each access.

use rspirv::spirv::{BuiltIn, Capability, Decoration, Op as S, StorageClass};
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Aggregate, Claim, Constant, Global, GlobalId, Interface, Interpolation, Marks, Module, Rate, Scalar, Space, Stage,
    SystemValue, Type,
};

use super::Emitter;
use super::built_ins::{built_in, capability, wanted_type};
use super::shadows::Shadowed;
use super::spread::Spread;
use crate::binary::Id;

#[derive(Default)]
pub(super) struct Variables {
    globals: FxHashMap<GlobalId, (Id, StorageClass)>,
    built_ins: FxHashMap<u32, Id>,
    payload: Option<(Id, Type)>,
    pub shadowed: Vec<Shadowed>,
    pub spread: FxHashMap<GlobalId, Spread>,
    /// What a ray stage hands to others.
    pub records: FxHashMap<(StorageClass, Type), Id>,
}

/// The globals that are one variable. All semantic indices of a built-in array are.
struct Element<'m> {
    built_in: Option<BuiltIn>,
    members: Vec<(GlobalId, &'m Interface)>,
}

fn class(space: Space) -> StorageClass {
    match space {
        Space::Input => StorageClass::Input,
        Space::Output => StorageClass::Output,
        Space::Shared => StorageClass::Workgroup,
        _ => StorageClass::Private,
    }
}

/// In the order in which to declare them: those that still need a location last.
fn elements(module: &Module, space: Space) -> Vec<Element<'_>> {
    use BuiltIn::{ClipDistance, CullDistance, TessLevelInner, TessLevelOuter};
    let globals = module.globals.iter().filter(|(_, global)| global.space == space);
    let mut all: Vec<_> = globals.filter_map(|(id, global)| Some((id, global.interface.as_ref()?))).collect();
    all.sort_by_key(|(_, interface)| interface.stream);
    let mut elements: Vec<Element> = Vec::new();
    for (id, interface) in all {
        let built_in = built_in(&module.entry, space, interface);
        let is_array = matches!(built_in, Some(ClipDistance | CullDistance | TessLevelOuter | TessLevelInner));
        let members = vec![(id, interface)];
        match elements.iter_mut().find(|element| built_in.is_some() && element.built_in == built_in) {
            // Only the first stream can have a built-in.
            Some(same) if same.members[0].1.stream != interface.stream => {
                elements.push(Element { built_in: None, members });
            }
            Some(same) if is_array => same.members.extend(members),
            _ => elements.push(Element { built_in, members }),
        }
    }
    for element in &mut elements {
        element.members.sort_by_key(|(_, interface)| interface.index);
    }
    elements.sort_by_key(|element| element.built_in.is_none() && element.members[0].1.location.is_none());
    elements
}

impl Emitter<'_> {
    pub(super) fn declare_interface(&mut self) {
        if self.module.entry.stage.is_of_rays() {
            return self.declare_ray_interface();
        }
        for space in [Space::Input, Space::Output] {
            let mut next_location = 0;
            for element in elements(self.module, space) {
                self.declare_element(&element, &mut next_location);
            }
        }
    }

    fn declare_element(&mut self, &Element { built_in, ref members }: &Element, next: &mut u32) {
        let module = self.module;
        let (first, interface) = members[0];
        let global = &module.globals[first];
        let class = class(global.space);
        let is_arrayed = interface.rate.is_arrayed();
        let each = |id: GlobalId| {
            let ty = module.globals[id].ty;
            if is_arrayed { module.types.member(ty, 0).unwrap_or(ty) } else { ty }
        };
        let scalars = members.iter().map(|&(id, _)| module.types.leaf_count(each(id))).sum();
        let one = wanted_type(&mut self.w.types, built_in, each(first), scalars);
        let copies = module.types.member_count(global.ty).filter(|_| is_arrayed);
        let ty = copies.map_or(one, |copies| self.w.types.array(one, copies));
        let is_direct = ty == global.ty && members.len() == 1;
        let initial = self.initial(global);
        let pointee = self.w.ty(ty);
        let variable = self.w.variable(class, pointee, initial.filter(|_| is_direct));
        let is_emitted = module.entry.stage == Stage::Geometry && global.space == Space::Output;
        if is_direct {
            self.variables.globals.insert(first, (variable, class));
        } else if interface.rate == Rate::Thread && !is_emitted {
            let shadows = members.iter().map(|&(id, _)| (self.global(id).0, module.globals[id].ty)).collect();
            self.variables.shadowed.push(Shadowed { variable, ty, space: global.space, shadows, is_transposed: false });
        } else {
            let mut first = 0;
            for &(id, interface) in members {
                if matches!(built_in, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)) {
                    first = interface.index;
                }
                let own = each(id);
                self.variables.spread.insert(id, Spread { variable, class, own, wanted: one, is_arrayed, first });
                first = first.saturating_add(module.types.leaf_count(own) as u32);
            }
            if initial.is_some() || u64::from(first) > self.w.types.leaf_count(one) {
                self.w.refuse(format!("this type or initial value for {}", interface.semantic));
            }
        }
        let mut leaf = Type::F32;
        self.w.types.for_each_leaf(one, &mut |ty| leaf = ty);
        match built_in {
            Some(built_in) => self.decorate_built_in(variable, built_in),
            None => self.decorate_location(variable, global, interface, one, next),
        }
        self.decorate_rate(variable, global, interface, built_in, leaf);
        if interface.stream != 0 {
            self.w.need(Capability::GeometryStreams);
            self.w.decorate(variable, Decoration::Stream, &[interface.stream]);
        }
    }

    pub(super) fn decorate_built_in(&mut self, variable: Id, built_in: BuiltIn) {
        let stage = self.module.entry.stage;
        let needed = capability(built_in, stage);
        self.w.need(needed);
        // A ray may move to another wave, and a reported hit shortens it.
        let is_of_wave = stage.is_of_rays() && needed == Capability::GroupNonUniform;
        if is_of_wave || (stage, built_in) == (Stage::Intersection, BuiltIn::RayTmaxKHR) {
            self.w.decorate(variable, Decoration::Volatile, &[]);
        }
        if built_in == BuiltIn::ViewportIndex {
            self.w.need(Capability::MultiViewport);
        }
        self.w.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
    }

    fn decorate_location(&mut self, variable: Id, global: &Global, interface: &Interface, ty: Type, next: &mut u32) {
        let target =
            (interface.is(SystemValue::Target) && self.module.entry.stage == Stage::Pixel).then_some(interface.index);
        let location = interface.location.or(target).unwrap_or(*next);
        let (row, rows) = match self.w.types.as_aggregate(ty) {
            Some(&Aggregate::Array(row, rows)) => (row, rows),
            _ => (ty, 1),
        };
        let bytes = row.scalar().map_or(4, Scalar::bytes);
        *next = (*next).max(location.saturating_add(rows * (bytes * u32::from(row.width())).div_ceil(16)));
        if bytes == 2 {
            self.w.need(Capability::StorageInputOutput16);
        }
        self.w.decorate(variable, Decoration::Location, &[location]);
        let direction = if global.space == Space::Input { "in" } else { "out" };
        match &*interface.semantic {
            "" => self.w.name(variable, &global.name),
            semantic => self.w.name(variable, &format!("{direction}.var.{semantic}{}", interface.index)),
        }
    }

    fn decorate_rate(
        &mut self,
        variable: Id,
        global: &Global,
        interface: &Interface,
        built_in: Option<BuiltIn>,
        leaf: Type,
    ) {
        let is_pixel_input = self.module.entry.stage == Stage::Pixel && global.space == Space::Input;
        if is_pixel_input && built_in.is_none() && interface.claims.known.contains(Claim::SAMPLE) {
            self.w.need(Capability::SampleRateShading);
            self.w.decorate(variable, Decoration::Sample, &[]);
        } else if is_pixel_input && built_in.is_none() && interface.claims.known.contains(Claim::CENTROID) {
            self.w.decorate(variable, Decoration::Centroid, &[]);
        }
        let decoration = match (interface.rate, interface.interpolation) {
            (Rate::Primitive, _) if !interface.is(SystemValue::Indices) => Decoration::PerPrimitiveEXT,
            (Rate::Patch, _) => Decoration::Patch,
            _ if !is_pixel_input => return,
            (Rate::Vertex, _) => {
                self.w.need(Capability::FragmentBarycentricKHR);
                Decoration::PerVertexKHR
            }
            _ if leaf.is_int() || leaf == Type::F64 => Decoration::Flat,
            _ if built_in.is_some() => return,
            (_, Interpolation::Flat) => Decoration::Flat,
            (_, Interpolation::NoPerspective) => Decoration::NoPerspective,
            (_, Interpolation::Perspective) => return,
        };
        self.w.decorate(variable, decoration, &[]);
    }

    fn initial(&mut self, global: &Global) -> Option<Id> {
        match (&global.initial, global.space) {
            (Constant::Undef, _) | (_, Space::Input) => None,
            (Constant::Splat(0), Space::Shared) => {
                let ty = self.w.ty(global.ty);
                Some(self.w.declare(S::ConstantNull, &[ty]))
            }
            (_, Space::Shared) => Some(self.w.refuse("groupshared memory that starts out other than zero")),
            (initial, _) => Some(self.w.constant(global.ty, initial)),
        }
    }

    /// The variable for a global. An input or output that is not declared by now is a shadow.
    pub(super) fn global(&mut self, id: GlobalId) -> (Id, StorageClass) {
        if let Some(&known) = self.variables.globals.get(&id) {
            return known;
        }
        let global = &self.module.globals[id];
        let class = if global.interface.is_some() { StorageClass::Private } else { class(global.space) };
        let (pointee, initial) = (self.w.ty(global.ty), self.initial(global));
        let variable = self.w.variable(class, pointee, initial);
        self.w.name(variable, &global.name);
        if global.marks.contains(Marks::RELAXED) {
            self.w.decorate(variable, Decoration::RelaxedPrecision, &[]);
        }
        self.variables.globals.insert(id, (variable, class));
        (variable, class)
    }

    /// Loads a built-in input that is an op in the IR.
    pub(super) fn load_built_in(&mut self, built_in: BuiltIn, ty: Type) -> Id {
        let variable = self.variables.built_ins.get(&(built_in as u32)).copied().unwrap_or_else(|| {
            let pointee = self.w.ty(ty);
            let variable = self.w.variable(StorageClass::Input, pointee, None);
            self.decorate_built_in(variable, built_in);
            if self.module.entry.stage == Stage::Pixel {
                self.w.decorate(variable, Decoration::Flat, &[]);
            }
            self.variables.built_ins.insert(built_in as u32, variable);
            variable
        });
        self.w.op(S::Load, ty, &[variable])
    }

    /// The one variable through which an amplification shader reaches its mesh shaders.
    pub(super) fn payload(&mut self, ty: Type) -> Id {
        match self.variables.payload {
            Some((variable, known)) if known == ty => variable,
            Some(_) => self.w.refuse("payloads of two types"),
            None => {
                let pointee = self.w.ty(ty);
                let variable = self.w.variable(StorageClass::TaskPayloadWorkgroupEXT, pointee, None);
                self.variables.payload.insert((variable, ty)).0
            }
        }
    }
}
