//! Module-level variables other than resources: private, shared, and the stage's inputs and outputs.
//!
//! An input or output that is no signature element, because it holds structs or arrays of arrays, is a global for each
//! part that is one. The array of a stage's vertices or primitives goes around each part.

use rspirv::spirv::{BuiltIn, Decoration, Op as S, StorageClass};
use wavecheck_ir::{Aggregate, Constant, Global, GlobalId, Loc, Marks, Rate, Space, Stage, SystemValue, Type, Types};

use super::source::Subject;
use super::{Importer, rays, types, wave};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::tables::{self, to_ir};

/// Where a part lies in its variable.
pub(super) struct Site {
    /// The variable, and each struct member on the way to the part.
    pub owners: Vec<Subject>,
    pub location: Option<u32>,
    /// The rows of the signature, and the scalars, that come before it.
    pub rows: u32,
    scalars: u64,
    ty: Id,
}

/// Whether a signature element can have this type.
pub(super) fn is_element(types: &Types, ty: Type) -> bool {
    matches!((ty, types.as_aggregate(ty)), (Type::Num(..), _) | (_, Some(Aggregate::Array(Type::Num(..), _))))
}

/// The sum of `each` over the vectors and scalars of a type.
fn total(types: &Types, ty: Type, each: fn(Type) -> u32) -> u32 {
    match types.as_aggregate(ty) {
        Some(&Aggregate::Array(element, len)) => total(types, element, each).saturating_mul(len),
        Some(Aggregate::Struct(members)) => {
            members.iter().fold(0, |sum, &member| sum.saturating_add(total(types, member, each)))
        }
        None => each(ty),
    }
}

fn locations(row: Type) -> u32 {
    row.scalar().map_or(1, |scalar| (scalar.bytes() * u32::from(row.width())).div_ceil(16))
}

impl Site {
    /// Moves past `count` values of a type.
    fn skip(&mut self, types: &Types, ty: Type, count: u32) {
        let taken = total(types, ty, locations).saturating_mul(count);
        self.location = self.location.map(|location| location.saturating_add(taken));
        self.rows = self.rows.saturating_add(total(types, ty, |_| 1).saturating_mul(count));
        self.scalars += types.leaf_count(ty) * u64::from(count);
    }
}

impl Importer<'_> {
    /// Declares the inputs and outputs that the entry point lists, used or not. Parts come as they are used, unless they
    /// have a value from the start.
    pub(super) fn declare_interface(&mut self, variables: &[Id]) -> Result<()> {
        for &variable in variables {
            let (class, _) = self.source.pointer(variable)?;
            let is_own = matches!(class, StorageClass::Input | StorageClass::Output);
            if !is_own || self.computed(variable).is_some() || self.module.entry.stage.is_of_rays() {
                continue;
            }
            if !self.has_parts(variable)? || self.source.def(variable)?.operands.len() > 1 {
                let ty = self.ty(self.element_type(variable)?.0)?;
                self.declare_parts(variable, &mut Vec::new(), ty)?;
            }
        }
        Ok(())
    }

    fn declare_parts(&mut self, variable: Id, path: &mut Vec<u32>, ty: Type) -> Result<()> {
        if is_element(&self.module.types, ty) {
            return self.global(variable, path).map(drop);
        }
        for index in 0..self.module.types.member_count(ty).unwrap_or(0) {
            path.push(index);
            self.declare_parts(variable, path, self.module.types.member(ty, index).unwrap_or(ty))?;
            path.pop();
        }
        Ok(())
    }

    pub(super) fn built_in(&self, subject: Subject) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.source.number(subject, Decoration::BuiltIn)?)
    }

    /// The built-in that a variable is, if instructions compute it.
    pub(super) fn computed(&self, variable: Id) -> Option<BuiltIn> {
        let stage = self.module.entry.stage;
        match self.built_in(variable.into())? {
            BuiltIn::InvocationId if stage == Stage::Hull => Some(BuiltIn::LocalInvocationIndex),
            built_in if stage.is_of_rays() && rays::is_computed(built_in) => Some(built_in),
            built_in => wave::is_computed(built_in).then_some(built_in),
        }
    }

    pub(super) fn rate(&self, variable: Id) -> Result<Rate> {
        use StorageClass::{Input, Output};
        let source = self.source;
        let (class, pointee) = source.pointer(variable)?;
        let outer = source.def(pointee)?;
        let is_array = outer.op == S::TypeArray;
        let inner = if is_array { source.def(outer.word(0)?)? } else { outer };
        let says = |decoration| source.has(variable, decoration) || source.members_have(inner, decoration);
        let built_in = self.built_in(variable.into());
        let system = built_in.and_then(|built_in| to_ir(tables::SYSTEM_VALUES, built_in));
        let is_factor = matches!(system, Some(SystemValue::TessFactor | SystemValue::InsideTessFactor));
        let is_of_vertices = is_array && built_in.is_none_or(|built_in| tables::PER_VERTEX.contains(&built_in));
        Ok(match (self.module.entry.stage, class) {
            (Stage::Mesh, Output) if says(Decoration::PerPrimitiveEXT) => Rate::Primitive,
            (Stage::Mesh, Output) if system == Some(SystemValue::Indices) => Rate::Primitive,
            (Stage::Mesh, Output) => Rate::Vertex,
            (Stage::Hull, Output) | (Stage::Domain, Input) if is_factor || says(Decoration::Patch) => Rate::Patch,
            (Stage::Hull, Output) => Rate::Vertex,
            (Stage::Hull | Stage::Domain | Stage::Geometry, Input) if is_of_vertices => Rate::Vertex,
            (Stage::Pixel, Input) if says(Decoration::PerVertexKHR) => Rate::Vertex,
            _ => Rate::Thread,
        })
    }

    /// What a variable holds for each vertex or primitive, and how many of those it has, if it has an array of them.
    pub(super) fn element_type(&self, variable: Id) -> Result<(Id, Option<u32>)> {
        let outer = self.source.def(self.source.pointer(variable)?.1)?;
        if outer.op == S::TypeArray && self.rate(variable)?.is_arrayed() {
            return Ok((outer.word(0)?, Some(self.integer(outer.word(1)?)?)));
        }
        Ok((outer.id, None))
    }

    /// Whether a variable is an input or output that takes several globals.
    pub(super) fn has_parts(&self, variable: Id) -> Result<bool> {
        if !matches!(self.source.pointer(variable)?.0, StorageClass::Input | StorageClass::Output) {
            return Ok(false);
        }
        let ty = self.ty(self.element_type(variable)?.0)?;
        if is_element(&self.module.types, ty) {
            return Ok(false);
        }
        self.check_members(ty, "members of an input or output").map(|()| true)
    }

    /// The global for a variable, or for the part of one that `path` leads to.
    pub(super) fn global(&mut self, variable: Id, path: &[u32]) -> Result<GlobalId> {
        let key = (variable, path.to_vec());
        if let Some(&global) = self.globals.get(&key) {
            return Ok(global);
        }
        let inst = self.source.def(variable)?;
        let global = self.describe(inst, path).map_err(|error| error.at(inst.position))?;
        let global = self.module.globals.push(global);
        self.globals.insert(key, global);
        Ok(global)
    }

    fn site(&self, variable: Id, path: &[u32]) -> Result<Site> {
        let source = self.source;
        let location = source.number(variable, Decoration::Location);
        let ty = self.element_type(variable)?.0;
        let mut site = Site { owners: vec![variable.into()], location, rows: 0, scalars: 0, ty };
        for &index in path {
            let whole = source.def(site.ty)?;
            if whole.op != S::TypeStruct {
                site.ty = whole.word(0)?;
                site.skip(&self.module.types, self.ty(site.ty)?, index);
                continue;
            }
            for member in 0..=index {
                if member > 0 {
                    site.skip(&self.module.types, self.ty(site.ty)?, 1);
                }
                site.ty = whole.word(member as usize)?;
                site.location = source.number(Subject(whole.id, Some(member)), Decoration::Location).or(site.location);
            }
            site.owners.push(Subject(whole.id, Some(index)));
        }
        Ok(site)
    }

    fn describe(&mut self, variable: &Instruction, path: &[u32]) -> Result<Global> {
        let source = self.source;
        let space = types::space(source.pointer(variable.id)?.0)?;
        let site = self.site(variable.id, path)?;
        let one = self.ty(site.ty)?;
        let ty = self.element_type(variable.id)?.1.map_or(one, |copies| self.module.types.array(one, copies));
        let interface = match space {
            Space::Input | Space::Output => Some(self.signature_element(variable.id, &site, space)?),
            _ => None,
        };
        let mut marks = Marks::empty();
        marks.set(Marks::RELAXED, site.owners.iter().any(|&owner| source.has(owner, Decoration::RelaxedPrecision)));
        let name = site.owners.iter().rev().map(|&owner| source.name(owner)).find(|name| !name.is_empty());
        let initial = self.initial(variable, &site)?;
        Ok(Global { name: name.unwrap_or_default(), space, ty, initial, marks, interface, loc: Loc::default() })
    }

    fn initial(&self, variable: &Instruction, site: &Site) -> Result<Constant> {
        let whole = match variable.operands.get(1) {
            Some(&initial) if self.source.def(initial)?.op != S::Undef => (self.constants.get(&initial))
                .ok_or_else(|| Error::unsupported("a global initialiser that is specialised or partly undefined"))?,
            _ => return Ok(Constant::Undef),
        };
        let Constant::Leaves(leaves) = whole else { return Ok(whole.clone()) };
        let scalars = |ty| self.ty(ty).map(|ty| self.module.types.leaf_count(ty) as usize);
        let own = scalars(site.ty)?;
        let copies = leaves.chunks(scalars(self.element_type(variable.id)?.0)?.max(1));
        let part: Vec<u64> =
            copies.flat_map(|copy| copy.iter().skip(site.scalars as usize).take(own)).copied().collect();
        Ok(Constant::from_leaves(&part))
    }
}
