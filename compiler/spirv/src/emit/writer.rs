//! The sections of a module being written, with its types and constants, each declared once.

use std::collections::BTreeSet;
use std::fmt;

use rspirv::spirv::{self, AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op as S, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavecheck_ir::{Aggregate, Constant, Scalar, Type, Types};

use super::{Options, Vulkan};
use crate::binary::{self, Id};
use crate::error::{Error, Result};

pub(super) type Ids = SmallVec<[Id; 4]>;

/// The widest vector. A longer one is an array.
pub(super) const MAX_WIDTH: u16 = 4;

/// A handle that is chosen at run time: its resource, and its index there.
pub(super) const HANDLE: Type = Type::Num(Scalar::I32, 2);

/// The length of a pointer that is chosen at run time: which of the function's places it is, then that place's indices.
pub(super) const POINTER_WORDS: u16 = 10;

/// The extension that brings each capability, and the first Vulkan version that needs none.
const EXTENSIONS: &[(Capability, &str, Option<Vulkan>)] = &[
    (Capability::AtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add", None),
    (Capability::AtomicFloat32MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max", None),
    (Capability::AtomicFloat64AddEXT, "SPV_EXT_shader_atomic_float_add", None),
    (Capability::AtomicFloat64MinMaxEXT, "SPV_EXT_shader_atomic_float_min_max", None),
    (Capability::ComputeDerivativeGroupLinearKHR, "SPV_KHR_compute_shader_derivatives", None),
    (Capability::ComputeDerivativeGroupQuadsKHR, "SPV_KHR_compute_shader_derivatives", None),
    (Capability::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation", Some(Vulkan::V1_3)),
    (Capability::DenormFlushToZero, "SPV_KHR_float_controls", Some(Vulkan::V1_2)),
    (Capability::DenormPreserve, "SPV_KHR_float_controls", Some(Vulkan::V1_2)),
    (Capability::FragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric", None),
    (Capability::FragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered", None),
    (Capability::FragmentShaderPixelInterlockEXT, "SPV_EXT_fragment_shader_interlock", None),
    (Capability::FragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate", None),
    (Capability::Groups, "SPV_AMD_shader_ballot", None),
    (Capability::Int64ImageEXT, "SPV_EXT_shader_image_int64", None),
    (Capability::MeshShadingEXT, "SPV_EXT_mesh_shader", None),
    (Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", Some(Vulkan::V1_2)),
    (Capability::RayQueryKHR, "SPV_KHR_ray_query", None),
    (Capability::RayTracingKHR, "SPV_KHR_ray_tracing", None),
    (Capability::RuntimeDescriptorArray, "SPV_EXT_descriptor_indexing", Some(Vulkan::V1_2)),
    (Capability::ShaderNonUniform, "SPV_EXT_descriptor_indexing", Some(Vulkan::V1_2)),
    (Capability::ShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer", None),
    (Capability::SignedZeroInfNanPreserve, "SPV_KHR_float_controls", Some(Vulkan::V1_2)),
    (Capability::StencilExportEXT, "SPV_EXT_shader_stencil_export", None),
    (Capability::StorageBuffer8BitAccess, "SPV_KHR_8bit_storage", Some(Vulkan::V1_2)),
    (Capability::StoragePushConstant8, "SPV_KHR_8bit_storage", Some(Vulkan::V1_2)),
    (Capability::UniformAndStorageBuffer8BitAccess, "SPV_KHR_8bit_storage", Some(Vulkan::V1_2)),
];

/// Writing goes on after an error, with ids that mean nothing; [`Writer::finish`] reports the first.
#[derive(Default)]
pub(super) struct Writer {
    pub types: Types,
    pub error: Option<Error>,
    pub target: Vulkan,
    signed: bool,
    bound: Id,
    capabilities: BTreeSet<u32>,
    pub extensions: BTreeSet<&'static str>,
    sets: Vec<(&'static str, Id)>,
    entry_points: Vec<u32>,
    modes: Vec<u32>,
    strings: Vec<u32>,
    names: Vec<u32>,
    annotations: Vec<u32>,
    declarations: Vec<u32>,
    pub functions: Vec<u32>,
    /// The instructions of the function in hand.
    pub code: Vec<u32>,
    /// By id, type and default.
    pub spec_constants: FxHashMap<(u32, Scalar, u64), Id>,
    /// The module-level variables of the entry point in hand.
    pub variables: Vec<(Id, StorageClass)>,
    unique: FxHashMap<(S, Ids), Id>,
    by_type: FxHashMap<Type, Id>,
    decorated: FxHashSet<(Id, u32)>,
}

macro_rules! put {
    ($writer:ident.$section:ident, $op:expr, $($part:expr),*) => {{
        let pushed = binary::push(&mut $writer.$section, $op, &[$($part),*]);
        $writer.error = $writer.error.take().or(pushed.err());
    }};
}

impl Writer {
    pub fn new(options: &Options) -> Self {
        let mut writer = Self { target: options.target, signed: options.signed_integers, ..Self::default() };
        writer.need(Capability::Shader);
        writer
    }

    /// From now on, types are those of another entry point.
    pub fn begin_entry(&mut self, types: Types) {
        self.types = types;
        self.by_type.clear();
        self.variables.clear();
    }

    pub fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound
    }

    pub fn refuse(&mut self, feature: impl fmt::Display) -> Id {
        self.error.get_or_insert_with(|| Error::unsupported(feature));
        0
    }

    pub fn need(&mut self, capability: Capability) {
        if self.capabilities.insert(capability as u32) {
            let is_needed = |core: Option<Vulkan>| core.is_none_or(|core| self.target < core);
            let extension = EXTENSIONS.iter().find(|row| row.0 == capability && is_needed(row.2));
            self.extensions.extend(extension.map(|row| row.1));
        }
    }

    pub fn string(&mut self, text: &str) -> Id {
        let id = self.id();
        put!(self.strings, S::String, &[id], &binary::string_words(text));
        id
    }

    pub fn name(&mut self, id: Id, name: &str) {
        if !name.is_empty() {
            put!(self.names, S::Name, &[id], &binary::string_words(name));
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, parameters: &[u32]) {
        if self.decorated.insert((id, decoration as u32)) {
            put!(self.annotations, S::Decorate, &[id, decoration as u32], parameters);
        }
    }

    pub fn decorate_member(&mut self, id: Id, member: u32, decoration: Decoration, parameters: &[u32]) {
        put!(self.annotations, S::MemberDecorate, &[id, member, decoration as u32], parameters);
    }

    pub fn entry_point(&mut self, model: u32, main: Id, rest: &[u32]) {
        put!(self.entry_points, S::EntryPoint, &[model, main], rest);
    }

    pub fn mode(&mut self, main: Id, mode: ExecutionMode, parameters: &[u32]) {
        put!(self.modes, S::ExecutionMode, &[main, mode as u32], parameters);
    }

    /// A type, or with a type as its first operand a constant or variable, that is distinct from any other.
    pub fn distinct(&mut self, op: S, operands: &[u32]) -> Id {
        let (id, (ty, rest)) = (self.id(), operands.split_at(usize::from(!op.is_type())));
        put!(self.declarations, op, ty, &[id], rest);
        id
    }

    /// As [`Writer::distinct`], but the same id each time.
    pub fn declare(&mut self, op: S, operands: &[u32]) -> Id {
        let key = (op, Ids::from_slice(operands));
        self.unique.get(&key).copied().unwrap_or_else(|| {
            let id = self.distinct(op, operands);
            self.unique.insert(key, id);
            id
        })
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let operands: Ids = [self.pointer(class, pointee), class as u32].into_iter().chain(initial).collect();
        let id = self.distinct(S::Variable, &operands);
        self.variables.push((id, class));
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(S::TypePointer, &[class as u32, pointee])
    }

    pub fn ty(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.by_type.get(&ty) {
            return id;
        }
        let id = match (ty, self.types.as_aggregate(ty).cloned()) {
            (Type::Num(scalar, width @ ..=MAX_WIDTH), _) => self.numeric(scalar, width, self.signed),
            (Type::Num(scalar, width), _) => self.array(scalar.into(), width.into()),
            (_, Some(Aggregate::Array(_, 0))) => self.refuse("an array with no elements"),
            (_, Some(Aggregate::Array(element, len))) => self.array(element, len),
            (_, Some(Aggregate::Struct(members))) => {
                let members: Ids = members.iter().map(|&member| self.ty(member)).collect();
                self.declare(S::TypeStruct, &members)
            }
            (Type::Handle(_), _) => self.ty(HANDLE),
            _ => self.ty(Type::Num(Scalar::I32, POINTER_WORDS)),
        };
        self.by_type.insert(ty, id);
        id
    }

    fn array(&mut self, element: Type, len: u32) -> Id {
        let operands = [self.ty(element), self.uint(len)];
        self.declare(S::TypeArray, &operands)
    }

    pub fn numeric(&mut self, scalar: Scalar, width: u16, signed: bool) -> Id {
        let capability = match scalar {
            Scalar::I8 => Capability::Int8,
            Scalar::I16 => Capability::Int16,
            Scalar::I64 => Capability::Int64,
            Scalar::F16 => Capability::Float16,
            Scalar::F64 => Capability::Float64,
            Scalar::Bool | Scalar::I32 | Scalar::F32 => Capability::Shader,
        };
        self.need(capability);
        let component = match scalar {
            Scalar::Bool => self.declare(S::TypeBool, &[]),
            _ if scalar.is_float() => self.declare(S::TypeFloat, &[scalar.bits()]),
            _ => self.declare(S::TypeInt, &[scalar.bits(), signed.into()]),
        };
        if width == 1 { component } else { self.declare(S::TypeVector, &[component, width.into()]) }
    }

    /// A scalar or vector type, for the instructions that accept no signed one.
    pub fn unsigned_type(&mut self, ty: Type) -> Id {
        self.numeric(ty.scalar().unwrap_or(Scalar::I32), ty.width(), false)
    }

    pub fn unsigned(&mut self, value: Id, ty: Type) -> Id {
        let unsigned = self.unsigned_type(ty);
        self.recast(value, ty, unsigned)
    }

    /// A scalar or vector type, signed if it is of integers.
    pub fn signed_type(&mut self, ty: Type) -> Id {
        self.numeric(ty.scalar().unwrap_or(Scalar::I32), ty.width(), true)
    }

    /// A value of the usual type for `ty`, as one of the type `to`.
    pub fn recast(&mut self, value: Id, ty: Type, to: Id) -> Id {
        if to == self.ty(ty) { value } else { self.raw(S::Bitcast, to, &[value]) }
    }

    /// An instruction whose result must be unsigned, as a value of the usual type.
    pub fn unsigned_op(&mut self, op: S, ty: Type, operands: &[u32]) -> Id {
        let unsigned = self.unsigned_type(ty);
        let value = self.raw(op, unsigned, operands);
        if unsigned == self.ty(ty) { value } else { self.op(S::Bitcast, ty, &[value]) }
    }

    /// An unsigned constant, for lengths, scopes and the like.
    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.unsigned_type(Type::I32);
        self.declare(S::Constant, &[ty, value])
    }

    pub fn int(&mut self, value: u32) -> Id {
        self.splat(Type::I32, value.into())
    }

    pub fn splat(&mut self, ty: Type, bits: u64) -> Id {
        self.constant(ty, &Constant::Splat(bits))
    }

    pub fn undef(&mut self, ty: Type) -> Id {
        self.constant(ty, &Constant::Undef)
    }

    /// The words that spell a scalar.
    pub fn literal(&self, scalar: Scalar, bits: u64) -> Ids {
        let bits = if self.signed && scalar.is_int() { scalar.signed(bits) as u64 } else { bits };
        Ids::from_slice(&[bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize])
    }

    pub fn constant(&mut self, ty: Type, constant: &Constant) -> Id {
        let mut operands = Ids::from_slice(&[self.ty(ty)]);
        let op = match (ty, constant) {
            (_, Constant::Undef) => S::Undef,
            (Type::BOOL, Constant::Splat(0)) => S::ConstantFalse,
            (Type::BOOL, _) => S::ConstantTrue,
            (Type::Num(scalar, 1), _) => {
                operands.extend(self.literal(scalar, constant.leaf(0).unwrap_or(0)));
                S::Constant
            }
            (Type::Aggregate(_) | Type::Num(_, 5..), Constant::Splat(0)) => S::ConstantNull,
            _ => {
                let mut first = 0;
                for member in self.member_types(ty) {
                    let count = self.types.leaf_count(member) as usize;
                    let part = match constant {
                        Constant::Leaves(leaves) => &Constant::from_leaves(&leaves[first..first + count]),
                        splat => splat,
                    };
                    operands.push(self.constant(member, part));
                    first += count;
                }
                S::ConstantComposite
            }
        };
        self.declare(op, &operands)
    }

    pub fn member_types(&self, ty: Type) -> Vec<Type> {
        (0..self.types.member_count(ty).unwrap_or(0)).filter_map(|index| self.types.member(ty, index)).collect()
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: S, operands: &[u32]) {
        put!(self.code, op, operands);
    }

    /// An instruction whose result has the type with this id.
    pub fn raw(&mut self, op: S, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        put!(self.code, op, &[ty, id], operands);
        id
    }

    pub fn op(&mut self, op: S, ty: Type, operands: &[u32]) -> Id {
        let ty = self.ty(ty);
        self.raw(op, ty, operands)
    }

    pub fn extended(&mut self, set: &'static str, number: u32, ty: Id, operands: &[Id]) -> Id {
        let known = self.sets.iter().find(|known| known.0 == set).map(|known| known.1);
        let set = known.unwrap_or_else(|| {
            let id = self.id();
            self.sets.push((set, id));
            id
        });
        self.raw(S::ExtInst, ty, &[&[set, number], operands].concat())
    }

    /// The members of a vector or aggregate, with their types.
    pub fn members(&mut self, value: Id, ty: Type) -> Vec<(Id, Type)> {
        let members = self.member_types(ty).into_iter().zip(0..);
        members.map(|(member, index)| (self.op(S::CompositeExtract, member, &[value, index]), member)).collect()
    }

    /// Appends each scalar of a value, in order, with its type.
    pub fn flatten(&mut self, value: Id, ty: Type, leaves: &mut Vec<(Id, Type)>) {
        match self.types.member_count(ty) {
            None => leaves.push((value, ty)),
            Some(_) => self.members(value, ty).into_iter().for_each(|(member, ty)| self.flatten(member, ty, leaves)),
        }
    }

    /// A value from its scalars, which `leaf` gives in order.
    pub fn gather(&mut self, ty: Type, leaf: &mut impl FnMut(&mut Self, Type) -> Id) -> Id {
        if self.types.member_count(ty).is_none() {
            return leaf(self, ty);
        }
        let members: Ids = self.member_types(ty).into_iter().map(|member| self.gather(member, leaf)).collect();
        self.op(S::CompositeConstruct, ty, &members)
    }

    /// Between a boolean and the integer that stores it, or between numbers of one kind.
    pub fn convert(&mut self, value: Id, from: Type, to: Type) -> Id {
        match (from.scalar(), to.scalar()) {
            _ if from == to => value,
            (Some(Scalar::Bool), _) => {
                let operands = [value, self.splat(to, 1), self.splat(to, 0)];
                self.op(S::Select, to, &operands)
            }
            (_, Some(Scalar::Bool)) => {
                let zero = self.splat(from, 0);
                self.op(if from.is_float() { S::FUnordNotEqual } else { S::INotEqual }, to, &[value, zero])
            }
            _ => match (from.is_float(), to.is_float()) {
                (true, true) => self.op(S::FConvert, to, &[value]),
                (true, false) => self.unsigned_op(S::ConvertFToU, to, &[value]),
                (false, true) => self.op(S::ConvertUToF, to, &[value]),
                (false, false) => self.unsigned_op(S::UConvert, to, &[value]),
            },
        }
    }

    pub fn finish(mut self) -> Result<Vec<u32>> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        let minor = match self.target {
            Vulkan::V1_1 => 3,
            Vulkan::V1_1Spirv1_4 => 4,
            Vulkan::V1_2 => 5,
            Vulkan::V1_3 => 6,
        };
        let mut words = vec![spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, self.bound + 1, 0];
        for &capability in &self.capabilities {
            binary::push(&mut words, S::Capability, &[&[capability]])?;
        }
        for extension in &self.extensions {
            binary::push(&mut words, S::Extension, &[&binary::string_words(extension)])?;
        }
        for &(set, id) in &self.sets {
            binary::push(&mut words, S::ExtInstImport, &[&[id], &binary::string_words(set)])?;
        }
        let has_addresses = self.capabilities.contains(&(Capability::PhysicalStorageBufferAddresses as u32));
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        binary::push(&mut words, S::MemoryModel, &[&[addressing as u32, MemoryModel::GLSL450 as u32]])?;
        let preamble = [self.entry_points, self.modes, self.strings, self.names, self.annotations, self.declarations];
        words.extend(preamble.concat());
        words.extend(self.functions);
        Ok(words)
    }
}
