//! Globals: private and shared variables, and the stage's inputs and outputs.
//!
//! Where Vulkan wants another type than the shader's, the shader works on a private shadow, and a wrapper around the
//! entry copies it in or out.

use rspirv::spirv::{BuiltIn, Capability, Decoration, FunctionControl, Op as S, StorageClass};
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Aggregate, Claim, Constant, Global, GlobalId, Interface, Interpolation, Marks, Rate, Scalar, Space, Stage,
    Topology, Type,
};

use super::Emitter;
use crate::binary::Id;
use crate::tables::{self, to_spirv};

#[derive(Default)]
pub(super) struct Variables {
    globals: FxHashMap<GlobalId, (Id, StorageClass)>,
    built_ins: FxHashMap<u32, Id>,
    payload: Option<(Id, Type)>,
    shadowed: Vec<Shadowed>,
}

/// An input or output whose scalars are those of some private variables, laid end to end.
struct Shadowed {
    variable: Id,
    ty: Type,
    space: Space,
    shadows: Vec<(Id, Type)>,
}

fn built_in(stage: Stage, global: &Global, interface: &Interface, topology: Option<Topology>) -> Option<BuiltIn> {
    use BuiltIn::*;
    let is_input = global.space == Space::Input;
    Some(match to_spirv(tables::SEMANTICS, &*interface.semantic)? {
        known @ (VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex) => {
            return (stage == Stage::Vertex && is_input).then_some(known);
        }
        known @ (ViewIndex | DeviceIndex) => known,
        _ if stage == Stage::Vertex && is_input => return None,
        PrimitiveId | FrontFacing | SampleId if stage == Stage::Vertex => return None,
        PointSize if is_input => return None,
        Position if is_input => FragCoord,
        PrimitiveShadingRateKHR if is_input => ShadingRateKHR,
        BaryCoordKHR if interface.interpolation == Interpolation::NoPerspective => BaryCoordNoPerspKHR,
        PrimitiveTriangleIndicesEXT if topology == Some(Topology::Line) => PrimitiveLineIndicesEXT,
        PrimitiveTriangleIndicesEXT if topology == Some(Topology::Point) => PrimitivePointIndicesEXT,
        other => other,
    })
}

fn capability(built_in: BuiltIn, stage: Stage) -> Capability {
    use BuiltIn::*;
    match (built_in, stage) {
        (ClipDistance, _) => Capability::ClipDistance,
        (CullDistance, _) => Capability::CullDistance,
        (BaseVertex | BaseInstance | DrawIndex, _) => Capability::DrawParameters,
        (DeviceIndex, _) => Capability::DeviceGroup,
        (PrimitiveId | Layer, Stage::Pixel) => Capability::Geometry,
        (ViewportIndex, Stage::Pixel) => Capability::MultiViewport,
        (Layer | ViewportIndex, Stage::Vertex) => Capability::ShaderViewportIndexLayerEXT,
        (SampleId, _) => Capability::SampleRateShading,
        (FullyCoveredEXT, _) => Capability::FragmentFullyCoveredEXT,
        (FragStencilRefEXT, _) => Capability::StencilExportEXT,
        (ViewIndex, _) => Capability::MultiView,
        (BaryCoordKHR | BaryCoordNoPerspKHR, _) => Capability::FragmentBarycentricKHR,
        (PrimitiveShadingRateKHR | ShadingRateKHR, _) => Capability::FragmentShadingRateKHR,
        (SubgroupId | SubgroupSize | SubgroupLocalInvocationId, _) => Capability::GroupNonUniform,
        _ => Capability::Shader,
    }
}

fn class(space: Space) -> StorageClass {
    match space {
        Space::Input => StorageClass::Input,
        Space::Output => StorageClass::Output,
        Space::Shared => StorageClass::Workgroup,
        _ => StorageClass::Private,
    }
}

impl Emitter<'_> {
    pub(super) fn declare_interface(&mut self) {
        let (module, entry) = (self.module, &self.module.entry);
        for space in [Space::Input, Space::Output] {
            // The distances of all semantic indices are one built-in array.
            let mut groups: Vec<(Option<BuiltIn>, Vec<_>)> = Vec::new();
            for (id, global) in module.globals.iter().filter(|(_, global)| global.space == space) {
                let Some(interface) = &global.interface else { continue };
                let built_in = built_in(entry.stage, global, interface, entry.topology);
                let is_distance = matches!(built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance));
                match groups.iter_mut().filter(|_| is_distance).find(|group| group.0 == built_in) {
                    Some(group) => group.1.push((id, interface)),
                    None => groups.push((built_in, vec![(id, interface)])),
                }
            }
            let mut next_location = 0;
            for (built_in, mut members) in groups {
                members.sort_by_key(|(_, interface)| interface.index);
                self.declare_element(built_in, &members, &mut next_location);
            }
        }
    }

    /// The type that Vulkan wants for one vertex, primitive or thread of an element with `scalars` scalars.
    fn wanted_type(&mut self, built_in: Option<BuiltIn>, ty: Type, scalars: u64) -> Type {
        use BuiltIn::*;
        match (built_in, self.w.types.as_aggregate(ty).cloned()) {
            (None, Some(Aggregate::Array(element, len))) => {
                let element = self.wanted_type(None, element, 0);
                self.w.types.array(element, len)
            }
            (None, _) if ty.scalar() == Some(Scalar::Bool) => ty.with_scalar(Scalar::I32),
            (None, _) => ty,
            (Some(Position | FragCoord), _) => Type::Num(Scalar::F32, 4),
            (Some(BaryCoordKHR | BaryCoordNoPerspKHR), _) => Type::Num(Scalar::F32, 3),
            (Some(ClipDistance | CullDistance), _) => self.w.types.array(Type::F32, scalars as u32),
            (Some(SampleMask), _) => self.w.types.array(Type::I32, 1),
            (Some(FrontFacing | FullyCoveredEXT | CullPrimitiveEXT), _) => Type::BOOL,
            (Some(FragDepth | PointSize), _) => Type::F32,
            (Some(_), _) => ty.with_scalar(Scalar::I32),
        }
    }

    fn declare_element(&mut self, built_in: Option<BuiltIn>, members: &[(GlobalId, &Interface)], next: &mut u32) {
        let (module, (first, interface)) = (self.module, members[0]);
        let (global, is_single) = (&module.globals[first], interface.rate == Rate::Thread);
        let each = |id: GlobalId| {
            let ty = module.globals[id].ty;
            if is_single { ty } else { module.types.member(ty, 0).unwrap_or(ty) }
        };
        let scalars = members.iter().map(|&(id, _)| module.types.leaf_count(each(id))).sum();
        let one = self.wanted_type(built_in, each(first), scalars);
        let ty =
            if is_single { one } else { self.w.types.array(one, module.types.member_count(global.ty).unwrap_or(1)) };
        let is_direct = ty == global.ty && members.len() == 1;
        let initial = self.initial(global).filter(|_| is_direct);
        let pointee = self.w.ty(ty);
        let variable = self.w.variable(class(global.space), pointee, initial);
        if is_direct {
            self.variables.globals.insert(first, (variable, class(global.space)));
        } else if module.entry.stage == Stage::Mesh && global.space == Space::Output {
            self.w.refuse(format!("a mesh output of this type for {}", interface.semantic));
        } else {
            let shadows = members.iter().map(|&(id, _)| (self.global(id).0, module.globals[id].ty)).collect();
            self.variables.shadowed.push(Shadowed { variable, ty, space: global.space, shadows });
        }
        let mut leaf = Type::F32;
        self.w.types.for_each_leaf(one, &mut |ty| leaf = ty);
        match built_in {
            Some(built_in) => self.decorate_built_in(variable, built_in),
            None => self.decorate_location(variable, global, interface, one, next),
        }
        self.decorate_rate(variable, global, interface, built_in, leaf);
    }

    fn decorate_built_in(&mut self, variable: Id, built_in: BuiltIn) {
        self.w.need(capability(built_in, self.module.entry.stage));
        if built_in == BuiltIn::ViewportIndex {
            self.w.need(Capability::MultiViewport);
        }
        self.w.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
    }

    fn decorate_location(&mut self, variable: Id, global: &Global, interface: &Interface, ty: Type, next: &mut u32) {
        let target =
            (interface.semantic == "SV_TARGET" && self.module.entry.stage == Stage::Pixel).then_some(interface.index);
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
            (Rate::Primitive, _) if interface.semantic != wavecheck_ir::SystemValue::Indices.semantic() => {
                Decoration::PerPrimitiveEXT
            }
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

    /// The function that Vulkan should call: `main` itself, unless there are shadows to copy.
    pub(super) fn wrap_entry(&mut self, main: Id) -> Id {
        let shadowed = std::mem::take(&mut self.variables.shadowed);
        if shadowed.is_empty() {
            return main;
        }
        let void = self.w.declare(S::TypeVoid, &[]);
        let (signature, label) = (self.w.declare(S::TypeFunction, &[void]), self.w.id());
        let wrapper = self.w.raw(S::Function, void, &[FunctionControl::NONE.bits(), signature]);
        self.w.effect(S::Label, &[label]);
        for input in shadowed.iter().filter(|element| element.space == Space::Input) {
            self.copy_scalars(&[(input.variable, input.ty)], &input.shadows);
        }
        self.w.raw(S::FunctionCall, void, &[main]);
        for output in shadowed.iter().filter(|element| element.space == Space::Output) {
            self.copy_scalars(&output.shadows, &[(output.variable, output.ty)]);
        }
        self.w.effect(S::Return, &[]);
        self.w.effect(S::FunctionEnd, &[]);
        self.w.functions.append(&mut self.w.code);
        wrapper
    }

    fn copy_scalars(&mut self, from: &[(Id, Type)], to: &[(Id, Type)]) {
        let mut leaves = Vec::new();
        for &(variable, ty) in from {
            let value = self.w.op(S::Load, ty, &[variable]);
            self.w.flatten(value, ty, &mut leaves);
        }
        let mut leaves = leaves.into_iter();
        for &(variable, ty) in to {
            let value = self.w.gather(ty, &mut |w, wanted| match leaves.next() {
                Some((leaf, ty)) => w.convert(leaf, ty, wanted),
                None => w.splat(wanted, 0),
            });
            self.w.effect(S::Store, &[variable, value]);
        }
    }
}
