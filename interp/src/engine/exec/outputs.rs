//! Collects what threads and groups leave in their outputs.

use wavecheck_ir::{Scalar, Stage};

use super::Machine;
use super::launch::Group;
use crate::engine::registers::{Slot, first_lanes, has_lane, lanes};
use crate::engine::shadow::{Cell, Tags};
use crate::engine::{Event, EventKind, GroupOutput, Mask};
use crate::inputs::Launch;

impl Machine<'_> {
    /// `SetMeshOutputCounts` or `DispatchMesh`, whose operands are those of the group's first thread.
    pub(super) fn group_output(&mut self, counts: &[Slot], payload: &[(Scalar, Slot)]) {
        let (lane, choice) = (self.batch.active.trailing_zeros() as usize, self.paths_choice(Mask::MAX));
        if self.batch.active != self.batch.alive {
            self.undefined("only part of the group sets the mesh's counts", lane, choice);
        }
        let get = |scalar, slot| self.batch.registers.get(slot, scalar, lane).chosen_by(choice);
        let counts: Vec<Cell> = counts.iter().map(|&slot| get(Scalar::I32, slot)).collect();
        let payload = payload.iter().map(|&(scalar, slot)| (scalar, get(scalar, slot))).collect();
        let is_too_many = match counts[..] {
            [x, y, z] => x.bits.max(y.bits).max(z.bits) >= 1 << 16 || x.bits * y.bits * z.bits > 1 << 22,
            _ => self
                .program
                .outputs
                .iter()
                .filter_map(|port| port.bound)
                .any(|(which, declared)| counts[which].bits > declared.into()),
        };
        if is_too_many {
            self.undefined(
                "a mesh count is above its limit",
                lane,
                counts.iter().map(|count| count.as_choice()).collect(),
            );
        }
        if let Some(group) = self.run.groups.last_mut().filter(|group| group.counts.is_empty()) {
            *group = GroupOutput { counts, payload };
        }
    }

    /// Collects the outputs of a batch of threads that have no groups.
    pub(super) fn collect_threads(&mut self) {
        if self.program.entry.stage.has_groups() {
            return;
        }
        for lane in lanes(first_lanes(self.batch.discard_doubts.len())) {
            let is_discarded = has_lane(self.batch.helpers, lane);
            let began_as_helper =
                matches!(&self.inputs.launch, Launch::Threads { helpers } if helpers[self.thread(lane) as usize]);
            self.run
                .discarded
                .push(Cell::tagged(is_discarded.into(), self.batch.discard_doubts[lane].when(!began_as_helper)));
            if self.program.entry.stage == Stage::Geometry {
                continue;
            }
            for (index, port) in self.program.outputs.iter().enumerate() {
                for slot in port.slots() {
                    let cell = self.batch.registers.get(slot, port.scalar, lane);
                    self.output(index, cell, !is_discarded, self.thread(lane));
                }
            }
        }
    }

    pub(super) fn output(&mut self, port: usize, cell: Cell, is_used: bool, thread: u32) {
        let (kind, message, loc) =
            (EventKind::UndefinedValue, "an output is left undefined", self.program.outputs[port].loc);
        if is_used && cell.shadow.tags.contains(Tags::UNDEFINED) && self.reported.insert((!(port as u32), kind)) {
            let is_strayed = cell.shadow.tags.contains(Tags::STRAYED);
            self.run.events.push(Event { kind, message, loc, thread, step: None, is_strayed });
        }
        self.run.outputs[port].cells.push(cell);
    }

    /// The outputs that a group shares.
    pub(super) fn collect_group(&mut self, group: Group) {
        let counts = self.run.groups.last().map(|output| output.counts.clone()).unwrap_or_default();
        for (index, port) in self.program.outputs.iter().enumerate() {
            let (which, declared) = port.bound.unwrap_or((0, 1));
            let whole = Cell::clean((self.program.entry.stage == Stage::Hull).into());
            let count = counts.get(which).copied().unwrap_or(whole);
            let (size, stride) = (port.scalar.bytes() as usize, port.scalar.bytes().max(4) as usize);
            for scalar in 0..port.count {
                let offset = port.address as usize + scalar as usize * stride;
                let cell =
                    self.shared.peek(offset, size).chosen_by(self.shared.unseen_at(offset, self.program.has_barriers));
                let is_used = u64::from(scalar / (port.count / declared)) < count.bits;
                self.output(index, cell, is_used, group.first_thread);
                if let (Some(thread), false) = (self.shared.writer(offset), is_used) {
                    let is_sure = count.as_choice().is_empty() && !self.run.unsure_threads.contains(&thread);
                    let kind =
                        if is_sure { EventKind::UndefinedBehaviour } else { EventKind::PossibleUndefinedBehaviour };
                    if self.reported.insert((!(index as u32), kind)) {
                        self.run.events.push(Event {
                            kind,
                            message: "a mesh output is stored past its count",
                            loc: port.loc,
                            thread,
                            step: None,
                            is_strayed: false,
                        });
                    }
                }
            }
        }
    }
}
