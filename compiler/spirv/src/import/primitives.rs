//! What mesh, geometry and tessellation stages say about their primitives, and a geometry shader's instructions.

use rspirv::spirv::{ExecutionMode as Mode, Op as S};
use wavecheck_ir::{Entry, Imm, Op, Rate, Space, Stage};

use super::body::Body;
use super::{Importer, world};
use crate::binary::Instruction;
use crate::error::{Error, Result};
use crate::tables::{self, to_ir};

const STREAMS: u32 = 4;

pub(super) fn stream(number: u32) -> Result<u32> {
    if number < STREAMS { Ok(number) } else { Err(Error::limit("streams", STREAMS)) }
}

/// Some modes mean one thing in one stage, and another in the next.
pub(super) fn apply_mode(entry: &mut Entry, mode: Mode, inst: &Instruction) -> Result<()> {
    let own = &mut entry.primitives;
    let topologies = match (entry.stage, mode) {
        (Stage::Mesh, _) => tables::MESH_TOPOLOGIES,
        (Stage::Geometry, _) => tables::STRIP_TOPOLOGIES,
        (Stage::Hull | Stage::Domain, _) => tables::PATCH_TOPOLOGIES,
        _ => return Ok(()),
    };
    entry.topology = to_ir(topologies, mode).or(entry.topology);
    match (entry.stage, mode) {
        (Stage::Geometry, Mode::OutputVertices) => own.max_vertices = Some(inst.word(2)?),
        (Stage::Geometry, Mode::Invocations) => own.instances = Some(inst.word(2)?),
        (Stage::Geometry, _) => own.input = to_ir(tables::INPUT_PRIMITIVES, mode).or(own.input),
        (Stage::Hull, Mode::OutputVertices) => entry.threads = [inst.word(2)?, 1, 1],
        (Stage::Domain, Mode::OutputVertices) => entry.claims.verbatim.push(world::spelt(mode, inst.from(2))),
        (Stage::Hull | Stage::Domain, _) => {
            own.domain = to_ir(tables::DOMAINS, mode).or(own.domain);
            own.partitioning = to_ir(tables::PARTITIONINGS, mode).or(own.partitioning);
            own.winding = to_ir(tables::WINDINGS, mode).or(own.winding);
        }
        _ => {}
    }
    Ok(())
}

impl Importer<'_> {
    /// Fills in what a module may leave out, once its modes and its interface have been read.
    pub(super) fn complete_primitives(&mut self) -> Result<()> {
        let module = &mut self.module;
        let entry = &mut module.entry;
        if entry.stage == Stage::Geometry {
            entry.primitives.instances.get_or_insert(1);
            if entry.topology.is_none() || entry.primitives.input.is_none() || entry.primitives.max_vertices.is_none() {
                return Err(Error::invalid("a geometry shader must state its input, its output and OutputVertices"));
            }
        }
        // The domain shader may be the one that states the size of the patch.
        if entry.stage == Stage::Hull && !self.modes.contains(&(Mode::OutputVertices as u32)) {
            let outputs = module.globals.values().filter(|global| global.space == Space::Output);
            let mut points =
                outputs.filter(|global| global.interface.as_ref().is_some_and(|it| it.rate == Rate::Vertex));
            let count = points.find_map(|global| module.types.member_count(global.ty));
            entry.threads[0] = count.ok_or_else(|| Error::unsupported("a hull shader without OutputVertices"))?;
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    /// `OpEmitVertex`, `OpEndPrimitive`, or their forms that name a stream.
    pub fn geometry(&mut self, inst: &Instruction) -> Result<()> {
        self.require_stage(inst, |stage| stage == Stage::Geometry)?;
        let op = if matches!(inst.op, S::EmitVertex | S::EmitStreamVertex) { Op::EmitVertex } else { Op::EndPrimitive };
        let number = inst.operands.first().map_or(Ok(0), |&id| self.importer.integer(id))?;
        let number = stream(number)?;
        self.b().effect(op, Imm::Index(number), &[]);
        Ok(())
    }
}
