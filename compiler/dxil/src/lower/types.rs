//! Maps LLVM's types and constants to the IR's.
//!
//! Without native 16-bit types, `half` and `i16` mean "at least 16 bits" and become 32-bit types.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Access, Constant, HandleType, MAX_LEAVES, Scalar, ShaderFlags, Shape, Space, Target, Type, Types};

use crate::error::{Position, Result};
use crate::llvm::{self, Operand, Ty, Val};

/// How deep types may nest once names are expanded.
const MAX_TYPE_DEPTH: u32 = 64;
const GROUPSHARED: u32 = 3;

/// The space with this LLVM number; `otherwise` is the one that a thread's own memory is taken to be.
pub(super) fn space(address_space: u32, otherwise: Space) -> Space {
    if address_space == GROUPSHARED { Space::Shared } else { otherwise }
}

/// The type of a handle to something that only opaque ops use.
pub(super) fn opaque_handle(types: &mut Types) -> Type {
    types.handle(HandleType::new(Shape::Opaque, Access::Read))
}

pub(super) struct TypeMap<'a> {
    source: &'a llvm::Module<'a>,
    has_native_16: bool,
    /// Each with the depth of its nesting.
    named: FxHashMap<&'a str, (Type, u32)>,
}

impl<'a> TypeMap<'a> {
    pub fn new(source: &'a llvm::Module<'a>, target: &Target) -> Self {
        let has_native_16 = target.options.contains(ShaderFlags::NATIVE_LOW_PRECISION);
        Self { source, has_native_16, named: FxHashMap::default() }
    }

    /// Whether this is a scalar or vector of minimum precision, or a struct that starts with one.
    pub fn is_relaxed(&self, ty: &Ty<'a>) -> bool {
        let first = if let Ty::Struct(members) = self.source.resolve(ty) { members.first() } else { Some(ty) };
        !self.has_native_16 && matches!(first.map(Ty::component), Some(Ty::Int(16) | Ty::Float(16)))
    }

    pub fn scalar(&self, ty: &Ty<'_>) -> Option<Scalar> {
        match *ty {
            Ty::Int(1) => Some(Scalar::Bool),
            Ty::Int(16) if !self.has_native_16 => Some(Scalar::I32),
            Ty::Int(bits) => Scalar::int(bits),
            Ty::Float(16) if self.has_native_16 => Some(Scalar::F16),
            Ty::Float(64) => Some(Scalar::F64),
            Ty::Float(_) => Some(Scalar::F32),
            _ => None,
        }
    }

    pub fn lower(&mut self, types: &mut Types, ty: &Ty<'a>, at: Position) -> Result<Type> {
        match ty {
            Ty::Pointer(pointee, address_space) => {
                let (pointee, _) = self.stored(types, pointee, 0).map_err(|message| at.error(message))?;
                Ok(types.pointer(space(*address_space, Space::Local), pointee))
            }
            _ => self.stored(types, ty, 0).map(|(ty, _)| ty).map_err(|message| at.error(message)),
        }
    }

    /// A type that memory can hold, and how deep it nests.
    fn stored(&mut self, types: &mut Types, ty: &Ty<'a>, depth: u32) -> std::result::Result<(Type, u32), String> {
        let too_deep = || format!("a type may nest at most {MAX_TYPE_DEPTH} deep");
        if depth > MAX_TYPE_DEPTH {
            return Err(too_deep());
        }
        let (lowered, height) = match ty {
            Ty::Int(bits) | Ty::Float(bits) => {
                (self.scalar(ty).ok_or_else(|| format!("DXIL has no {bits}-bit integers"))?.into(), 0)
            }
            Ty::Vector(count, component) => {
                let width = u16::try_from(*count).ok().filter(|width| (1..=Type::MAX_WIDTH).contains(width));
                let vector = self.scalar(component).zip(width).map(|(scalar, width)| Type::Num(scalar, width));
                (vector.ok_or_else(|| format!("a vector holds 1 to {} numbers", Type::MAX_WIDTH))?, 0)
            }
            Ty::Array(len, element) => {
                let (element, height) = self.stored(types, element, depth + 1)?;
                (if *len == 0 { types.structure(&[]) } else { types.array(element, *len) }, height + 1)
            }
            // Handles of every kind are a struct around a pointer.
            Ty::Struct(members) if matches!(**members, [Ty::Pointer(..)]) => (opaque_handle(types), 0),
            Ty::Struct(members) => {
                let members = members.iter().map(|member| self.stored(types, member, depth + 1));
                let (members, heights): (Vec<_>, Vec<_>) = members.collect::<std::result::Result<_, _>>()?;
                (types.structure(&members), heights.into_iter().max().unwrap_or(0) + 1)
            }
            Ty::Named(name) if self.named.contains_key(name) => self.named[name],
            Ty::Named(name) => {
                let definition = self.source.types.get(name).ok_or_else(|| format!("no type is %{name}"))?;
                let lowered = self.stored(types, definition, depth + 1)?;
                *self.named.entry(name).or_insert(lowered)
            }
            Ty::Pointer(..) | Ty::Function(_) | Ty::Opaque => (opaque_handle(types), 0),
            Ty::Void | Ty::Metadata => return Err("a value cannot have this type".into()),
        };
        match types.leaf_count(lowered) {
            _ if height > MAX_TYPE_DEPTH => Err(too_deep()),
            ..=MAX_LEAVES => Ok((lowered, height)),
            _ => Err(format!("a type may hold at most {MAX_LEAVES} scalars")),
        }
    }

    /// The constant that an operand spells out, unless it holds an address or an expression.
    pub fn constant(&mut self, types: &mut Types, operand: &Operand<'a>, at: Position) -> Result<Option<Constant>> {
        let ty = self.lower(types, &operand.ty, at)?;
        let mut leaves = Vec::new();
        Ok(match operand.val {
            Val::Undef => Some(Constant::Undef),
            Val::Zero if matches!(ty, Type::Pointer(_) | Type::Handle(_)) => Some(Constant::Undef),
            Val::Zero => Some(Constant::Splat(0)),
            _ => self.flatten(types, operand, &mut leaves, at)?.then(|| Constant::from_leaves(&leaves)),
        })
    }

    /// An undefined part of a constant becomes zero.
    fn flatten(&mut self, types: &mut Types, operand: &Operand<'a>, into: &mut Vec<u64>, at: Position) -> Result<bool> {
        let ty = self.lower(types, &operand.ty, at)?;
        let end = into.len() + types.leaf_count(ty) as usize;
        let mismatch = || at.error("a constant does not fit its type");
        match (&operand.val, ty) {
            (Val::Int(bits), Type::Num(scalar, 1)) if !scalar.is_float() => into.push(bits & scalar.mask()),
            (Val::Float(value), Type::Num(scalar, 1)) if scalar.is_float() => into.push(scalar.float_bits(*value)),
            (Val::Zero | Val::Undef, _) => into.resize(end, 0),
            (Val::Members(members), _) => {
                for member in members {
                    if !self.flatten(types, member, into, at)? {
                        return Ok(false);
                    } else if into.len() > end {
                        return Err(mismatch());
                    }
                }
            }
            (Val::Local(_) | Val::Global(_) | Val::Expression(_), _) => return Ok(false),
            (Val::Int(_) | Val::Float(_), _) => {}
        }
        if into.len() == end { Ok(true) } else { Err(mismatch()) }
    }
}
