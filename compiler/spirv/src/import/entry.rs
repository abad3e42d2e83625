//! The entry point and its execution modes.

use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel, FPFastMathMode, Op as S, StorageClass,
};
use wavecheck_ir::{Api, Denorm, EntryFlags, Language, ShaderFlags, Stage};

use super::source::Source;
use super::world::{self, Treatment};
use super::{Importer, primitives};
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result};

/// Capabilities that change the meaning of instructions that would otherwise import.
const REFUSED: &[Capability] = &[Capability::Kernel, Capability::WorkgroupMemoryExplicitLayoutKHR];

fn name(entry: &Instruction) -> String {
    binary::string(entry.from(2))
}

/// The entry point of this name, or the first. One that is alone is taken whatever it is called.
pub(super) fn choose<'a>(source: &Source<'a>, wanted: Option<&str>) -> Result<&'a Instruction<'a>> {
    let entries: Vec<_> = source.all(S::EntryPoint).collect();
    match (wanted, &*entries) {
        (_, []) => Err(Error::invalid("the module has no entry point")),
        (None, [first, ..]) | (_, [first]) => Ok(first),
        (Some(wanted), [first, ..]) => entries.iter().copied().find(|entry| name(entry) == wanted).ok_or_else(|| {
            Error::invalid(format!("the module has no entry point named `{wanted}`")).at(first.position)
        }),
    }
}

impl Importer<'_> {
    pub(super) fn declare_entry(&mut self, entry: &Instruction) -> Result<()> {
        let source = self.source;
        for inst in source.all(S::Capability) {
            if let Some(capability) = Capability::from_u32(inst.word(0)?).filter(|known| REFUSED.contains(known)) {
                return Err(Error::unsupported(format!("the capability {capability:?}")).at(inst.position));
            }
        }
        let model = entry.enumerant(0, ExecutionModel::from_u32)?;
        let refused = || Error::unsupported(format!("the stage {model:?}")).at(entry.position);
        self.module.entry.stage = Stage::find(|row| row.spirv_model == Some(model as u32)).ok_or_else(refused)?;
        (self.module.target.language, self.module.target.api) = (Language::Spirv, Api::Vulkan);

        let (function, main) = (entry.word(1)?, self.module.entry.function);
        self.module.functions[main].name = name(entry);
        self.pending.push((main, (function, Vec::new())));
        for inst in source.all(S::ExecutionMode).chain(source.all(S::ExecutionModeId)) {
            if inst.word(0)? == function && inst.word(1)? == binary::ARITHMETIC_POISON {
                self.modes.insert(binary::ARITHMETIC_POISON);
            } else if inst.word(0)? == function {
                self.apply_mode(inst).map_err(|error| error.at(inst.position))?;
            }
        }
        let is_size = |inst: &&Instruction| source.number(inst.id, Decoration::BuiltIn) == Some(WORKGROUP_SIZE);
        if let Some(size) = source.preamble.iter().filter(|inst| inst.op.is_constant()).find(is_size)
            && self.module.entry.stage.is_dispatched()
        {
            self.module.entry.threads = self.three_integers(size, 0)?;
        }
        let interface = entry.from(2 + name(entry).len() / 4 + 1);
        let is_payload = |&id: &u32| matches!(source.pointer(id), Ok((StorageClass::TaskPayloadWorkgroupEXT, _)));
        self.payload = interface.iter().copied().find(is_payload).filter(|_| self.module.entry.stage == Stage::Mesh);
        self.declare_variables(function, interface).map_err(|error| error.at(entry.position))
    }

    fn declare_variables(&mut self, function: Id, interface: &[Id]) -> Result<()> {
        self.declare_interface(interface)?;
        self.complete_primitives()?;
        let source = self.source;
        let holds_queries = |&variable: &Id| source.pointer(variable).is_ok_and(|(_, ty)| self.holds_queries(ty));
        let queries: Vec<Id> = source.variables(StorageClass::Private).filter(holds_queries).collect();
        if queries.is_empty() && !self.module.entry.stage.is_of_rays() {
            return Ok(());
        }
        let mut used = source.pointers_used(function);
        used.extend(interface);
        self.private_queries = queries.into_iter().filter(|variable| used.contains(variable)).collect();
        self.find_records(&used)
    }

    fn three_integers(&self, inst: &Instruction, first: usize) -> Result<[u32; 3]> {
        let nth = |index| self.integer(inst.word(first + index)?);
        Ok([nth(0)?, nth(1)?, nth(2)?])
    }

    fn apply_mode(&mut self, inst: &Instruction) -> Result<()> {
        let mode = inst.enumerant(1, Mode::from_u32)?;
        self.modes.insert(mode as u32);
        let entry = &mut self.module.entry;
        match mode {
            Mode::LocalSize => entry.threads = [inst.word(2)?, inst.word(3)?, inst.word(4)?],
            Mode::LocalSizeId => self.module.entry.threads = self.three_integers(inst, 2)?,
            Mode::MaximallyReconvergesKHR => {
                entry.flags |= EntryFlags::MAXIMAL_RECONVERGENCE;
                entry.flags.set(EntryFlags::WAVE_OPS_INCLUDE_HELPERS, entry.stage == Stage::Pixel);
            }
            Mode::EarlyFragmentTests => self.module.target.options |= ShaderFlags::EARLY_DEPTH_STENCIL,
            Mode::DenormPreserve if inst.word(2)? == 32 => self.module.target.denorm = Denorm::Preserve,
            Mode::DenormFlushToZero if inst.word(2)? == 32 => self.module.target.denorm = Denorm::Flush,
            Mode::DenormPreserve | Mode::DenormFlushToZero => {
                entry.claims.verbatim.push(world::spelt(mode, inst.from(2)))
            }
            Mode::SignedZeroInfNanPreserve => self.preserved_widths.push(inst.word(2)?),
            Mode::FPFastMathDefault => {
                let mode = FPFastMathMode::from_bits_retain(self.integer(inst.word(3)?)?);
                self.fast_math_defaults.extend(self.ty(inst.word(2)?)?.scalar().map(|scalar| (scalar, mode)));
            }
            Mode::DerivativeGroupLinearKHR => entry.flags |= EntryFlags::QUADS_IN_RUNS,
            Mode::DerivativeGroupQuadsKHR => entry.flags |= EntryFlags::QUADS_IN_TILES,
            Mode::RoundingModeRTZ | Mode::OriginLowerLeft | Mode::PixelCenterInteger => {
                return Err(Error::unsupported(format!("the execution mode {mode:?}")));
            }
            _ => match world::of_mode(mode) {
                Treatment::Modelled | Treatment::Harmless => primitives::apply_mode(entry, mode, inst)?,
                Treatment::Kept => entry.claims.verbatim.push(world::spelt(mode, inst.from(2))),
                Treatment::Unknown => self.unknown = Some(format!("the execution mode {mode:?}")),
            },
        }
        self.module.entry.claims.verbatim.sort();
        Ok(())
    }
}

const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;
