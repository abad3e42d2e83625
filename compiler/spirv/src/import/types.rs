//! Types, their explicit layouts, and constants.

use rspirv::spirv::{Decoration, Dim, ImageFormat, Op as S, StorageClass};
use wavecheck_ir::{Access, Aggregate, Constant, HandleType, Layout, LayoutData, Scalar, Shape, Space, Type};

use super::Importer;
use super::source::Subject;
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::tables::{self, to_ir};

const MAX_TYPE_DEPTH: u32 = 64;
/// The most scalars in one type, and in all composite constants together.
const MAX_SCALARS: u64 = 1 << 24;
/// The most members, at any depth, of a type that is taken apart.
const MAX_MEMBERS: usize = 1 << 13;

#[derive(Clone, Copy)]
pub(super) struct Declared {
    ty: Type,
    depth: u32,
    holds_queries: bool,
}

/// What a struct member says about the matrices inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct MatrixLayout {
    stride: u32,
    row_major: bool,
}

pub(super) fn space(class: StorageClass) -> Result<Space> {
    Ok(match class {
        StorageClass::Function => Space::Local,
        StorageClass::Private | StorageClass::HitAttributeKHR => Space::Private,
        StorageClass::RayPayloadKHR | StorageClass::IncomingRayPayloadKHR => Space::Private,
        StorageClass::CallableDataKHR | StorageClass::IncomingCallableDataKHR => Space::Private,
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => Space::Shared,
        StorageClass::Input => Space::Input,
        StorageClass::Output => Space::Output,
        StorageClass::Image => Space::Texel,
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => Space::Buffer,
        StorageClass::ShaderRecordBufferKHR => Space::Buffer,
        _ => return Err(Error::unsupported(format!("the storage class {class:?}"))),
    })
}

/// Whether its variables are resources.
pub(super) fn is_of_resources(class: StorageClass) -> bool {
    class == StorageClass::UniformConstant || space(class) == Ok(Space::Buffer)
}

/// The number of channels, which an image format's name spells out.
fn channels(format: ImageFormat) -> u16 {
    let letters = format!("{format:?}").matches(['R', 'g', 'G', 'b', 'B', 'a', 'A']).count();
    if format == ImageFormat::Unknown { 4 } else { letters as u16 }
}

impl Importer<'_> {
    pub(super) fn declare_types_and_constants(&mut self) -> Result<()> {
        for inst in self.source.preamble {
            if inst.op == S::TypeForwardPointer {
                let declared = match inst.enumerant(1, StorageClass::from_u32)? {
                    StorageClass::PhysicalStorageBuffer => {
                        Ok(Declared { ty: Type::I64, depth: 1, holds_queries: false })
                    }
                    class => Err(Error::unsupported(format!("a forward pointer into {class:?}")).at(inst.position)),
                };
                self.types.entry(inst.word(0)?).or_insert(declared);
            } else if inst.op.is_type() && inst.id != 0 {
                let declared = self.declare_type(inst).map_err(|error| error.at(inst.position));
                self.types.insert(inst.id, declared);
            } else if inst.op.is_constant() && self.ty(inst.ty).is_ok() {
                self.declare_constant(inst).map_err(|error| error.at(inst.position))?;
            }
        }
        Ok(())
    }

    fn declared(&self, id: Id) -> Result<Declared> {
        self.types.get(&id).cloned().unwrap_or_else(|| Err(Error::invalid("expected a type that is already declared")))
    }

    pub(super) fn ty(&self, id: Id) -> Result<Type> {
        Ok(self.declared(id)?.ty)
    }

    pub(super) fn holds_queries(&self, ty: Id) -> bool {
        self.declared(ty).is_ok_and(|declared| declared.holds_queries)
    }

    /// Refuses a type that has too many members to go through one by one.
    pub(super) fn check_members(&self, ty: Type, what: &str) -> Result<()> {
        let types = &self.module.types;
        let mut pending = vec![ty];
        let mut seen = 0usize;
        while let Some(ty) = pending.pop() {
            let count = types.member_count(ty).unwrap_or(0);
            seen = seen.saturating_add(count as usize);
            if seen > MAX_MEMBERS {
                return Err(Error::limit(what, MAX_MEMBERS));
            }
            pending.extend((0..count).filter_map(|index| types.member(ty, index)));
        }
        Ok(())
    }

    /// An integer constant, or the default of a specialisation constant.
    pub(super) fn integer(&self, id: Id) -> Result<u32> {
        let bits = self.integers.get(&id).ok_or_else(|| Error::invalid("expected an integer constant"))?;
        u32::try_from(*bits).map_err(|_| Error::limit("for a size or a scope", u32::MAX))
    }

    fn declare_type(&mut self, inst: &Instruction) -> Result<Declared> {
        let parts = match inst.op {
            S::TypeStruct => inst.operands,
            S::TypeMatrix | S::TypeArray | S::TypeRuntimeArray | S::TypeSampledImage => &[inst.word(0)?],
            _ => &[],
        };
        let parts = parts.iter().map(|&part| self.declared(part)).collect::<Result<Vec<_>>>()?;
        let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        let holds_queries = inst.op == S::TypeRayQueryKHR || parts.iter().any(|part| part.holds_queries);
        let parts: Vec<Type> = parts.iter().map(|part| part.ty).collect();
        let sampler = self.module.types.handle(HandleType::new(Shape::Sampler, Access::Read));
        let ty = match inst.op {
            S::TypeBool => Type::BOOL,
            S::TypeInt => Scalar::int(inst.word(0)?).ok_or_else(|| inst.invalid("has an unknown width"))?.into(),
            S::TypeFloat if inst.operands.len() > 1 => return Err(Error::unsupported("this float encoding")),
            S::TypeFloat => tables::float(inst.word(0)?).ok_or_else(|| inst.invalid("has an unknown width"))?.into(),
            S::TypeVector | S::TypeVectorIdEXT => {
                let width = if inst.op == S::TypeVector { inst.word(1)? } else { self.integer(inst.word(1)?)? };
                match (self.ty(inst.word(0)?)?, u16::try_from(width)) {
                    (Type::Num(scalar, 1), Ok(width @ 1..=Type::MAX_WIDTH)) => Type::Num(scalar, width),
                    _ => return Err(inst.invalid("needs 1 to 1024 scalars")),
                }
            }
            S::TypeMatrix => match (parts[0], inst.word(1)?) {
                (Type::Num(_, 2..=4), columns @ 2..=4) => self.module.types.array(parts[0], columns),
                _ => return Err(inst.invalid("needs two to four columns and rows")),
            },
            S::TypeArray => match self.integer(inst.word(1)?)? {
                0 => return Err(inst.invalid("has no elements")),
                len => self.module.types.array(parts[0], len),
            },
            S::TypeRuntimeArray => self.module.types.array(parts[0], 0),
            S::TypeStruct => self.module.types.structure(&parts),
            S::TypeImage => self.image_type(inst)?,
            S::TypeSampler => sampler,
            S::TypeAccelerationStructureKHR => self.module.types.handle(HandleType::new(Shape::Scene, Access::Read)),
            S::TypeRayQueryKHR => Type::I32,
            S::TypeSampledImage => self.module.types.structure(&[parts[0], sampler]),
            S::TypePointer => self.pointer_type(inst.enumerant(0, StorageClass::from_u32)?, inst.word(1)?)?,
            S::TypeVoid | S::TypeFunction => return Err(inst.invalid("is not the type of a value")),
            op => return Err(Error::unsupported(format!("Op{op:?}"))),
        };
        if depth > MAX_TYPE_DEPTH {
            return Err(Error::limit("nested types", MAX_TYPE_DEPTH));
        }
        if self.module.types.leaf_count(ty) > MAX_SCALARS {
            return Err(Error::limit("scalars in a type", MAX_SCALARS));
        }
        Ok(Declared { ty, depth, holds_queries })
    }

    fn image_type(&mut self, inst: &Instruction) -> Result<Type> {
        let dim = inst.enumerant(1, Dim::from_u32)?;
        let shape = to_ir(tables::SHAPES, (dim, inst.word(3)? == 1, inst.word(4)? == 1));
        let shape = shape.ok_or_else(|| Error::unsupported(format!("this kind of {dim:?} image")))?;
        let scalar = self.ty(inst.word(0)?)?.scalar().ok_or_else(|| inst.invalid("needs a scalar type"))?;
        let texel = self.module.types.packed(scalar, channels(inst.enumerant(6, ImageFormat::from_u32)?));
        let access = if inst.word(5)? == 2 && !shape.is_subpass() { Access::ReadWrite } else { Access::Read };
        Ok(self.module.types.handle(HandleType { element: Some(texel), ..HandleType::new(shape, access) }))
    }

    /// A pointer to a descriptor is the handle that it would load, and a physical pointer is its address.
    fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Result<Type> {
        if class == StorageClass::PhysicalStorageBuffer {
            return Ok(Type::I64);
        }
        let ty = self.ty(pointee)?;
        if class == StorageClass::UniformConstant {
            return Ok(ty);
        }
        match space(class)? {
            Space::Buffer if self.is_block(pointee) => {
                let handle = self.buffer_type(class, pointee)?;
                Ok(self.module.types.handle(handle))
            }
            Space::Buffer => self.layout(pointee, None).map(|layout| self.module.types.buffer_pointer(layout)),
            space => Ok(self.module.types.pointer(space, ty)),
        }
    }

    pub(super) fn is_block(&self, ty: Id) -> bool {
        self.source.has(ty, Decoration::Block) || self.source.has(ty, Decoration::BufferBlock)
    }

    /// The layout of what a physical pointer points at. A matrix outside any struct has no gaps.
    pub(super) fn pointee_layout(&mut self, id: Id) -> Result<Layout> {
        let mut innermost = self.ty(id)?;
        while let Some(&Aggregate::Array(element, _)) = self.module.types.as_aggregate(innermost) {
            innermost = element;
        }
        let stride = innermost.scalar().map(|scalar| scalar.bytes() * u32::from(innermost.width()));
        self.layout(id, stride.map(|stride| MatrixLayout { stride, row_major: false }))
    }

    /// The layout that decorations give a type.
    pub(super) fn layout(&mut self, id: Id, matrix: Option<MatrixLayout>) -> Result<Layout> {
        if let Some(&layout) = self.layouts.get(&(id, matrix)) {
            return Ok(layout);
        }
        let (source, ty) = (self.source, self.ty(id)?);
        let inst = source.def(id)?;
        let lacks = |decoration: &str| inst.invalid(&format!("is in a buffer but has no {decoration}"));
        let len = self.module.types.member_count(ty).unwrap_or(0);
        let data = match (inst.op, ty, self.module.types.member(ty, 0)) {
            (_, Type::Num(scalar, width), _) => LayoutData::Num { scalar, width, stride: scalar.bytes() },
            (S::TypeMatrix, _, Some(Type::Num(scalar, width))) => {
                let MatrixLayout { stride, row_major } = matrix.ok_or_else(|| lacks("MatrixStride"))?;
                let (inner, stride) = if row_major { (stride, scalar.bytes()) } else { (scalar.bytes(), stride) };
                let element = self.module.types.layout(LayoutData::Num { scalar, width, stride: inner });
                LayoutData::Array { element, len, stride }
            }
            (S::TypeArray | S::TypeRuntimeArray, ..) => {
                let stride = source.number(id, Decoration::ArrayStride).ok_or_else(|| lacks("ArrayStride"))?;
                LayoutData::Array { element: self.layout(inst.word(0)?, matrix)?, len, stride }
            }
            (S::TypeStruct, ..) => {
                let members = inst.operands.iter().zip(0..).map(|(&member, index)| {
                    let subject = Subject(id, Some(index));
                    let offset = source.number(subject, Decoration::Offset).ok_or_else(|| lacks("Offset"))?;
                    let row_major = source.has(subject, Decoration::RowMajor);
                    let stride = source.number(subject, Decoration::MatrixStride);
                    Ok((offset, self.layout(member, stride.map(|stride| MatrixLayout { stride, row_major }))?))
                });
                LayoutData::Struct(members.collect::<Result<_>>()?)
            }
            _ => return Err(inst.invalid("cannot be in a buffer")),
        };
        let layout = self.module.types.layout(data);
        self.layouts.insert((id, matrix), layout);
        Ok(layout)
    }

    fn declare_constant(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.ty(inst.ty)?;
        let bits = match inst.op {
            S::ConstantNull if matches!(ty, Type::Pointer(_) | Type::Handle(_)) => return Ok(()),
            S::ConstantNull => 0,
            S::ConstantComposite => return self.declare_composite(inst, ty),
            S::SpecConstantOp => {
                self.integers.extend(self.default_of(inst, ty).map(|bits| (inst.id, bits)));
                return Ok(());
            }
            _ => match scalar_bits(inst, ty) {
                Some(bits) => bits?,
                None => return Ok(()),
            },
        };
        if !ty.is_float() {
            let spec_id = self.source.number(inst.id, Decoration::SpecId);
            let given = self.specialization.iter().find(|given| Some(given.0) == spec_id);
            self.integers.insert(inst.id, given.map_or(bits, |given| given.1));
        }
        if !self.source.has(inst.id, Decoration::SpecId) {
            self.constants.insert(inst.id, Constant::Splat(bits));
        }
        Ok(())
    }

    /// One with an undefined member is left to be built where it is used.
    fn declare_composite(&mut self, inst: &Instruction, ty: Type) -> Result<()> {
        let types = &self.module.types;
        if types.member_count(ty) != Some(inst.operands.len() as u32) {
            return Err(inst.invalid("has the wrong number of members"));
        }
        self.constant_leaves += types.leaf_count(ty);
        if self.constant_leaves > MAX_SCALARS {
            return Err(Error::limit("scalars in constants", MAX_SCALARS));
        }
        let mut leaves = Vec::new();
        for (&member, index) in inst.operands.iter().zip(0..) {
            let Some(constant) = self.constants.get(&member) else { return Ok(()) };
            let member = self.ty(self.source.def(member)?.ty)?;
            if types.member(ty, index) != Some(member) {
                return Err(inst.invalid("has a member of the wrong type"));
            }
            leaves.extend((0..types.leaf_count(member) as usize).filter_map(|leaf| constant.leaf(leaf)));
        }
        self.constants.insert(inst.id, Constant::from_leaves(&leaves));
        Ok(())
    }

    /// The default value of the kinds of `OpSpecConstantOp` that size arrays.
    fn default_of(&self, inst: &Instruction, ty: Type) -> Option<u64> {
        let operand = |index| self.integers.get(inst.operands.get(index)?).copied();
        let (a, b) = (operand(1)?, operand(2));
        let bits = match S::from_u32(*inst.operands.first()?)? {
            S::UConvert | S::SConvert => a,
            S::IAdd => a.wrapping_add(b?),
            S::ISub => a.wrapping_sub(b?),
            S::IMul => a.wrapping_mul(b?),
            S::UDiv | S::SDiv => a.checked_div(b?)?,
            S::UMod | S::SMod | S::SRem => a.checked_rem(b?)?,
            S::ShiftLeftLogical => a.checked_shl(b? as u32)?,
            S::ShiftRightLogical | S::ShiftRightArithmetic => a.checked_shr(b? as u32)?,
            S::BitwiseAnd => a & b?,
            S::BitwiseOr => a | b?,
            S::Select => operand(if a != 0 { 2 } else { 3 })?,
            _ => return None,
        };
        Some(bits & ty.scalar()?.mask())
    }
}

/// The bits that a scalar constant spells out, or `None` for any other instruction.
pub(super) fn scalar_bits(inst: &Instruction, ty: Type) -> Option<Result<u64>> {
    let bits = match inst.op {
        S::ConstantTrue | S::SpecConstantTrue => Some(1),
        S::ConstantFalse | S::SpecConstantFalse => Some(0),
        S::Constant | S::SpecConstant => literal(inst.operands),
        _ => return None,
    };
    Some(match (ty, bits) {
        (Type::Num(scalar, 1), Some(bits)) => Ok(bits & scalar.mask()),
        _ => Err(inst.invalid("needs a scalar type and a value")),
    })
}

pub(super) fn literal(words: &[u32]) -> Option<u64> {
    match *words {
        [low] => Some(low.into()),
        [low, high] => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}
