//! Module-level variables other than resources: private, shared, and the stage's inputs and outputs.

use rspirv::spirv::{BuiltIn, Decoration, Op as S, StorageClass};
use wavecheck_ir::{
    Aggregate, Claim, Claims, Constant, Global, GlobalId, Interface, Interpolation, Loc, Marks, Rate, Space, Stage,
    Type,
};

use super::source::Subject;
use super::{Importer, types, wave};
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result};
use crate::tables::{self, to_ir};

/// Splits `TEXCOORD3` into its name and index.
fn split_semantic(text: &str) -> (String, u32) {
    let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
    (name.to_ascii_uppercase(), text[name.len()..].parse().unwrap_or(0))
}

impl<'a> Importer<'a> {
    /// Declares the inputs and outputs that the entry point lists, used or not. Members of blocks come as they are used.
    pub(super) fn declare_interface(&mut self, variables: &[Id]) -> Result<()> {
        for &variable in variables {
            let (class, _) = self.source.pointer(variable)?;
            let is_own = matches!(class, StorageClass::Input | StorageClass::Output);
            if is_own && self.computed(variable).is_none() && self.interface_block(variable)?.is_none() {
                self.global(variable.into())?;
            }
        }
        Ok(())
    }

    fn built_in(&self, subject: Subject) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.source.number(subject, Decoration::BuiltIn)?)
    }

    /// The built-in that a variable is, if instructions compute it.
    pub(super) fn computed(&self, variable: Id) -> Option<BuiltIn> {
        self.built_in(variable.into()).filter(|&built_in| wave::is_computed(built_in))
    }

    /// The struct that an input or output is, and the length of the array around it, if any.
    pub(super) fn interface_block(&self, variable: Id) -> Result<Option<(&'a Instruction<'a>, Option<u32>)>> {
        let (class, pointee) = self.source.pointer(variable)?;
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            return Ok(None);
        }
        let outer = self.source.def(pointee)?;
        let (block, len) = match outer.op {
            S::TypeArray => (self.source.def(outer.word(0)?)?, Some(self.integer(outer.word(1)?)?)),
            _ => (outer, None),
        };
        Ok((block.op == S::TypeStruct).then_some((block, len)))
    }

    /// The global for a variable, or for one member of an interface block.
    pub(super) fn global(&mut self, subject: Subject) -> Result<GlobalId> {
        if let Some(&global) = self.globals.get(&subject) {
            return Ok(global);
        }
        let Subject(variable, member) = subject;
        let inst = self.source.def(variable)?;
        let global = self.describe(inst, member).map_err(|error| error.at(inst.position))?;
        let global = self.module.globals.push(global);
        self.globals.insert(subject, global);
        Ok(global)
    }

    fn describe(&mut self, variable: &Instruction, member: Option<u32>) -> Result<Global> {
        let source = self.source;
        let (class, pointee) = source.pointer(variable.id)?;
        let (space, mut ty, mut own) = (types::space(class)?, self.ty(pointee)?, Subject::from(variable.id));
        let mut location = source.number(own, Decoration::Location);
        if let (Some(member), Some((block, len))) = (member, self.interface_block(variable.id)?) {
            for index in 0..=member {
                let taken = if index == 0 { 0 } else { self.locations(ty) };
                (ty, own) = (self.ty(block.word(index as usize)?)?, Subject(block.id, Some(index)));
                location = source.number(own, Decoration::Location).or(location.map(|at| at.saturating_add(taken)));
            }
            ty = len.map_or(ty, |len| self.module.types.array(ty, len));
        }
        let initial = match variable.operands.get(1).filter(|_| member.is_none()) {
            Some(&initial) if source.def(initial)?.op != S::Undef => (self.constants.get(&initial).cloned())
                .ok_or_else(|| Error::unsupported("a global initialiser that is specialised or partly undefined"))?,
            _ => Constant::Undef,
        };
        let interface = match space {
            Space::Input | Space::Output => Some(self.interface(variable.id, own, space, location)?),
            _ => None,
        };
        let mut marks = Marks::empty();
        marks.set(Marks::RELAXED, source.has(own, Decoration::RelaxedPrecision));
        Ok(Global { name: source.name(own), space, ty, initial, marks, interface, loc: Loc::default() })
    }

    fn locations(&self, ty: Type) -> u32 {
        match (ty, self.module.types.as_aggregate(ty)) {
            (_, Some(&Aggregate::Array(element, len))) => self.locations(element).saturating_mul(len),
            (Type::Num(scalar, width), _) => (scalar.bytes() * u32::from(width)).div_ceil(16),
            _ => 1,
        }
    }

    fn interface(&self, variable: Id, own: Subject, space: Space, mut location: Option<u32>) -> Result<Interface> {
        let (source, stage) = (self.source, self.module.entry.stage);
        let says = |decoration| source.has(variable, decoration) || source.has(own, decoration);
        let built_in = self.built_in(own);
        let component = source.number(own, Decoration::Component).unwrap_or(0);
        let (semantic, index) = match built_in {
            Some(built_in) => (self.built_in_semantic(built_in), 0),
            // The IR has one element to a location, so one that shares its location is matched by name.
            None if component != 0 => (format!("LOCATION{}_COMPONENT", location.take().unwrap_or(0)), component),
            None if stage == Stage::Pixel && space == Space::Output => {
                let blend_source = source.number(own, Decoration::Index).unwrap_or(0);
                location = location.map(|location| location.saturating_add(blend_source));
                ("SV_TARGET".into(), location.unwrap_or(0))
            }
            None => match source.decoration(own, Decoration::UserSemantic) {
                Some(words) => split_semantic(&binary::string(words)),
                None => {
                    let name = source.name(own);
                    split_semantic(name.strip_prefix("in.var.").or_else(|| name.strip_prefix("out.var.")).unwrap_or(""))
                }
            },
        };
        let rate = match (stage, space) {
            (Stage::Mesh, Space::Output) if says(Decoration::PerPrimitiveEXT) => Rate::Primitive,
            (Stage::Mesh, Space::Output) if semantic == wavecheck_ir::SystemValue::Indices.semantic() => {
                Rate::Primitive
            }
            (Stage::Mesh, Space::Output) => Rate::Vertex,
            _ if says(Decoration::PerVertexKHR) => Rate::Vertex,
            _ => Rate::Thread,
        };
        let interpolation = if says(Decoration::Flat) || says(Decoration::PerPrimitiveEXT) {
            Interpolation::Flat
        } else if says(Decoration::NoPerspective) || built_in == Some(BuiltIn::BaryCoordNoPerspKHR) {
            Interpolation::NoPerspective
        } else {
            Interpolation::Perspective
        };
        let mut claims =
            Claims { verbatim: source.kept(variable).chain(source.kept(own)).collect(), ..Claims::default() };
        claims.verbatim.sort();
        claims.verbatim.dedup();
        claims.known.set(Claim::SAMPLE, says(Decoration::Sample));
        claims.known.set(Claim::CENTROID, says(Decoration::Centroid) && !says(Decoration::Sample));
        Ok(Interface { stream: 0, semantic, index, location, rate, interpolation, claims })
    }

    /// A built-in that HLSL has no semantic for goes by its own name.
    fn built_in_semantic(&self, built_in: BuiltIn) -> String {
        let mut depth_modes = tables::DEPTH_MODES.iter().filter(|_| built_in == BuiltIn::FragDepth);
        let depth = depth_modes.find(|(mode, _)| self.modes.contains(&(*mode as u32))).map(|row| row.1);
        let known = depth.or_else(|| to_ir(tables::SEMANTICS, built_in));
        known.map_or_else(|| format!("{built_in:?}").to_ascii_uppercase(), String::from)
    }
}
