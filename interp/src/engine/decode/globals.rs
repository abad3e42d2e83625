//! Lays out variables: a thread's in its registers, a group's in the group's memory.

use wavecheck_ir::{Constant, Global, GlobalId, Marks, Rate, Scalar, Space, Stage, Type};

use super::{Decoded, Decoder, Target, Val, cells_in};
use crate::engine::Unsupported;
use crate::engine::registers::ZERO;
use crate::engine::steps::{Leaf, Port, Step};

/// Far above the 32 KiB of groupshared memory that Direct3D allows.
const MAX_GROUP_BYTES: usize = 1 << 24;

impl Decoder<'_> {
    pub(super) fn is_per_group(&self, space: Space) -> bool {
        matches!(space, Space::Shared | Space::Payload)
            || space == Space::Output && self.module.entry.stage.shares_outputs()
    }

    pub(super) fn declare_globals(&mut self) -> Decoded {
        for (id, global) in self.module.globals.iter() {
            self.globals[id] = match global.space {
                space if self.is_per_group(space) => self.group_variable(global.ty, &global.initial, global.marks).0,
                Space::Input => Self::pointer_to(self.allocate_for(global.ty), global.marks),
                _ => self.thread_variable(global.ty, &global.initial, global.marks),
            };
            self.declare_port(id, global);
            self.within_limits()?;
            if self.program.group_bytes.len() > MAX_GROUP_BYTES {
                return Err(Unsupported(format!("group memory exceeds the model's limit of {MAX_GROUP_BYTES} bytes")));
            }
        }
        Ok(())
    }

    fn declare_port(&mut self, id: GlobalId, global: &Global) {
        let Some(interface) = &global.interface else { return };
        let scalars = self.scalars(global.ty);
        let declared = self.module.types.member_count(global.ty).unwrap_or(1);
        let bound = (interface.rate.is_arrayed() && self.module.entry.stage == Stage::Mesh)
            .then_some((usize::from(interface.rate == Rate::Primitive), declared));
        let (scalar, count) = (scalars.first().copied().unwrap_or(Scalar::I32), scalars.len() as u32);
        let port = Port {
            global: id,
            loc: global.loc,
            scalar,
            count,
            address: self.globals[id].displacement,
            bound,
            stream: interface.stream,
        };
        if global.space == Space::Input { &mut self.program.inputs } else { &mut self.program.outputs }.push(port);
    }

    fn pointer_to(cells: std::ops::Range<u32>, marks: Marks) -> Val {
        let displacement = cells.start;
        Val {
            displacement,
            target: Target::Variable { cells, precise: marks.contains(Marks::PRECISE) },
            ..Val::of([ZERO])
        }
    }

    /// Allocates a variable and emits the steps that give it its first contents.
    pub(super) fn thread_variable(&mut self, ty: Type, initial: &Constant, marks: Marks) -> Val {
        let cells = self.allocate_for(ty);
        let halves = |(scalar, bits, tags): (Scalar, u64, _)| {
            (0..cells_in(scalar)).map(move |half| ((bits >> (32 * half)) as u32, tags))
        };
        let words: Vec<_> = self.leaves(ty, initial).into_iter().flat_map(halves).collect();
        let mut to = cells.start;
        for run in words.chunk_by(|a, b| a == b) {
            let (count, (word, tags)) = (run.len() as u32, run[0]);
            self.emit(Step::Fill { to, count, word, tags });
            to += count;
        }
        Self::pointer_to(cells, marks)
    }

    /// Allocates a variable, and gives a pointer to it and the place of each scalar.
    fn group_variable(&mut self, ty: Type, initial: &Constant, marks: Marks) -> (Val, Vec<Leaf>) {
        let start = self.program.group_bytes.len() as u32;
        let mut leaves = Vec::new();
        for (scalar, bits, tags) in self.leaves(ty, initial) {
            let leaf = Leaf { offset: self.program.group_bytes.len() as u32, scalar, slot: ZERO };
            self.program.group_bytes.extend(&bits.to_le_bytes()[..4 * cells_in(scalar) as usize]);
            self.program.group_constants.extend(tags.is_empty().then_some((leaf, bits)));
            leaves.push(leaf);
        }
        (Self::pointer_to(start..self.program.group_bytes.len() as u32, marks), leaves)
    }

    pub(super) fn mesh_payload(&mut self, ty: Type) -> Val {
        if self.payload.is_none() {
            let (pointer, leaves) = self.group_variable(ty, &Constant::Undef, Marks::empty());
            (self.payload, self.program.payload) = (Some(pointer), leaves);
        }
        self.payload.clone().unwrap_or_default()
    }
}
