//! What the decorations of an input or output say about it: its semantic, location, interpolation and stream.

use rspirv::spirv::{BuiltIn, Decoration};
use wavecheck_ir::{Claim, Claims, Interface, Interpolation, Space, Stage, SystemValue};

use super::interface::Site;
use super::{Importer, primitives, world};
use crate::binary::{self, Id};
use crate::error::Result;
use crate::tables::{self, to_ir};

/// Splits `TEXCOORD3` into its name and index.
fn split_semantic(text: &str) -> (String, u32) {
    let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
    (name.to_ascii_uppercase(), text[name.len()..].parse().unwrap_or(0))
}

impl Importer<'_> {
    pub(super) fn signature_element(&self, variable: Id, site: &Site, space: Space) -> Result<Interface> {
        let source = self.source;
        let number = |decoration| site.owners.iter().rev().find_map(|&owner| source.number(owner, decoration));
        let says = |decoration| site.owners.iter().any(|&owner| source.has(owner, decoration));
        let built_in = number(Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let component = number(Decoration::Component).unwrap_or(0);
        let mut location = site.location;
        let (semantic, index) = match built_in {
            Some(built_in) => (self.built_in_semantic(built_in), 0),
            // The IR has one element to a location, so one that shares its location is matched by name.
            None if component != 0 => (format!("LOCATION{}_COMPONENT", location.take().unwrap_or(0)), component),
            None if self.module.entry.stage == Stage::Pixel && space == Space::Output => {
                let blend_source = number(Decoration::Index).unwrap_or(0);
                location = location.map(|location| location.saturating_add(blend_source));
                (SystemValue::Target.semantic().into(), location.unwrap_or(0))
            }
            None => self.user_semantic(variable, site),
        };
        let interpolation = if says(Decoration::Flat) || says(Decoration::PerPrimitiveEXT) {
            Interpolation::Flat
        } else if says(Decoration::NoPerspective) || built_in == Some(BuiltIn::BaryCoordNoPerspKHR) {
            Interpolation::NoPerspective
        } else {
            Interpolation::Perspective
        };
        let kept = site.owners.iter().flat_map(|&owner| source.kept(owner));
        let mut claims = Claims { verbatim: kept.collect(), ..Claims::default() };
        // On an output it says where transform feedback puts it.
        let captured = number(Decoration::Offset).filter(|_| says(Decoration::XfbBuffer));
        claims.verbatim.extend(captured.map(|offset| world::spelt(Decoration::Offset, &[offset])));
        claims.verbatim.sort();
        claims.verbatim.dedup();
        claims.known.set(Claim::SAMPLE, says(Decoration::Sample));
        claims.known.set(Claim::CENTROID, says(Decoration::Centroid) && !says(Decoration::Sample));
        let stream = primitives::stream(number(Decoration::Stream).unwrap_or(0))?;
        Ok(Interface { semantic, index, location, rate: self.rate(variable)?, interpolation, stream, claims })
    }

    /// A member may have its own. Otherwise the parts of a variable count on from the variable's.
    fn user_semantic(&self, variable: Id, site: &Site) -> (String, u32) {
        let stated = |owner| self.source.decoration(owner, Decoration::UserSemantic).map(binary::string);
        if let Some(own) = site.owners[1..].iter().rev().find_map(|&owner| stated(owner)) {
            return split_semantic(&own);
        }
        let name = self.source.name(variable);
        let named = name.strip_prefix("in.var.").or_else(|| name.strip_prefix("out.var."));
        match stated(variable.into()).as_deref().or(named).map(split_semantic) {
            Some((semantic, index)) => (semantic, index.saturating_add(site.rows)),
            None => (String::new(), 0),
        }
    }

    /// A built-in that HLSL has no semantic for goes by its own name.
    fn built_in_semantic(&self, built_in: BuiltIn) -> String {
        let mut depth_modes = tables::DEPTH_MODES.iter().filter(|_| built_in == BuiltIn::FragDepth);
        let depth = depth_modes.find(|(mode, _)| self.modes.contains(&(*mode as u32))).map(|row| row.1);
        match depth.or_else(|| to_ir(tables::SYSTEM_VALUES, built_in)) {
            Some(value) => value.semantic().into(),
            None => format!("{built_in:?}").to_ascii_uppercase(),
        }
    }
}
