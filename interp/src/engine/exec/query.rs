//! Ray queries: moves operands between the registers and [`crate::rays`].

use wavecheck_ir::{Imm, Op};

use super::Machine;
use crate::engine::registers::{has_lane, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::Flat;
use crate::engine::{Latitude, Mask};
use crate::image::Approx;
use crate::inputs::Descriptor;
use crate::rays::{Number, Ray, Traversal};

/// Neither API says how exact a device's intersections are. This is a share of each number of the ray.
const DEVICE_TOLERANCE: f32 = 1.0 / 16384.0;
/// The [`crate::engine::Run::effort`] of trying one primitive.
const SOLID_EFFORT: u64 = 12;

#[derive(Clone)]
pub(super) struct Query {
    lane: usize,
    /// Those that it was made with.
    flags: u32,
    traversal: Option<Box<Traversal>>,
    /// Why it might be in another state.
    doubt: Tags,
}

fn cell_of(number: Number) -> Cell {
    match number {
        Number::Float(Approx { error, .. }) if error > 0.0 => {
            let tags = Tags::APPROXIMATE | if error.is_finite() { Tags::SINGLE } else { Tags::UNDECIDED };
            Cell {
                bits: number.bits(),
                shadow: Shadow { tags, error: if error.is_finite() { error } else { 0.0 }, magnitude: 0.0 },
            }
        }
        _ => Cell::clean(number.bits()),
    }
}

impl Machine<'_> {
    pub(super) fn doubt_queries(&mut self, among: Mask, choice: Tags) {
        for query in self.batch.queries.iter_mut().filter(|query| has_lane(among, query.lane)) {
            query.doubt |= choice;
        }
    }

    pub(super) fn query(&mut self, flat: &Flat) {
        self.run.fuel_used += u64::from(self.batch.active.count_ones());
        if flat.op == Op::QueryTrace {
            self.check_uniformity(flat.operands[1].1);
        }
        for lane in lanes(self.batch.active) {
            let first = self.batch.registers.cell(flat.operands[0].1, lane);
            let index = (first.bits as usize).wrapping_sub(1);
            let (numbers, doubt) = if flat.op == Op::NewQuery {
                self.batch.queries.push(Query {
                    lane,
                    flags: first.bits as u32,
                    traversal: None,
                    doubt: Tags::empty(),
                });
                (Some(vec![Number::Int(self.batch.queries.len() as u32)]), Tags::empty())
            } else if self.batch.queries.get(index).is_some_and(|query| query.lane == lane) {
                if !first.as_choice().is_empty() {
                    self.doubt_queries(1 << lane, first.as_choice());
                }
                (self.on_query(flat, index, lane), self.doubt_of(index))
            } else {
                self.undefined("a ray query is used that was never made", lane, first.as_choice());
                (None, Tags::empty())
            };
            for (at, &(scalar, slot)) in flat.results.iter().enumerate() {
                let cell =
                    numbers.as_ref().map_or(Cell::tagged(0, Tags::OUT_OF_DOMAIN), |numbers| cell_of(numbers[at]));
                self.batch.registers.set(
                    slot,
                    scalar,
                    lane,
                    self.as_on_device(cell, scalar.is_float()).chosen_by(doubt),
                );
            }
        }
    }

    fn is_on_device(&self) -> bool {
        self.program.model.latitude.contains(Latitude::DEVICE)
    }

    fn as_on_device(&self, cell: Cell, is_float: bool) -> Cell {
        if !is_float || !self.is_on_device() || cell.shadow.tags.is_tainted() {
            return cell;
        }
        let value = f32::from_bits(cell.bits as u32);
        cell_of(Number::Float(Approx {
            value,
            error: cell.shadow.error + DEVICE_TOLERANCE * value.abs().clamp(1.0, 1e30),
        }))
    }

    fn doubt_of(&self, index: usize) -> Tags {
        let query = &self.batch.queries[index];
        let Some(traversal) = &query.traversal else { return query.doubt };
        let of_device = Tags::ORDER.when(traversal.depends_on_order) | Tags::OVERFLOW.when(!traversal.ray.is_valid());
        query.doubt | (Tags::UNDECIDED.when(traversal.is_undecided) | of_device.when(self.is_on_device())).as_choice()
    }

    /// A float operand, and why it cannot be relied on.
    fn distance(&self, flat: &Flat, position: usize, lane: usize) -> (Approx, Tags) {
        let cell = self.as_on_device(self.batch.registers.cell(flat.operands[position].1, lane), true);
        (Approx { value: f32::from_bits(cell.bits as u32), error: cell.shadow.error }, cell.shadow.tags.as_choice())
    }

    fn start_query(&mut self, flat: &Flat, index: usize, lane: usize) {
        let (descriptor, mut doubt) = self.descriptor(flat.operands[1].1, lane);
        let Some(Descriptor::Scene(scene)) = descriptor else { return };
        let [flags, mask] = [2, 3].map(|position| self.batch.registers.cell(flat.operands[position].1, lane));
        let numbers: [_; 8] = std::array::from_fn(|at| self.distance(flat, 4 + at, lane));
        doubt |= flags.as_choice() | mask.as_choice() | numbers.iter().map(|number| number.1).collect::<Tags>();
        let flags = flags.bits as u32 | self.batch.queries[index].flags;
        let ray = Ray::new(flags, mask.bits as u32, numbers.map(|number| number.0));
        let traversal = Traversal::new(scene.clone(), ray, self.settings.schedule.order);
        self.run.effort += SOLID_EFFORT * scene.solid_count() as u64;
        self.run.fuel_used += scene.solid_count() as u64 / 8;
        self.run.depends_on_order |= traversal.depends_on_order;
        let query = &mut self.batch.queries[index];
        (query.traversal, query.doubt) = (Some(Box::new(traversal)), doubt);
    }

    /// Gives the op's results, unless they are undefined.
    fn on_query(&mut self, flat: &Flat, index: usize, lane: usize) -> Option<Vec<Number>> {
        if flat.op == Op::QueryTrace {
            self.start_query(flat, index, lane);
            return None;
        }
        let reported = (flat.op == Op::QueryCommitBox).then(|| self.distance(flat, 1, lane));
        let query = &mut self.batch.queries[index];
        let traversal = query.traversal.as_mut()?;
        let hit = match (flat.op, &flat.imm, reported) {
            (Op::QueryCandidate, &Imm::Ray(value), _) => return traversal.candidate_value(value),
            (_, &Imm::Ray(value), _) => return traversal.value(value, traversal.committed.as_ref()),
            (Op::QueryProceed, ..) => return Some(vec![Number::Int(traversal.proceed().into())]),
            (Op::QueryCommitTriangle, ..) => traversal.candidate.filter(|hit| !hit.is_box),
            (_, _, Some((t, doubt))) => {
                query.doubt |= doubt;
                traversal.box_at(t)
            }
            _ => {
                traversal.abort();
                None
            }
        };
        traversal.commit(hit?);
        None
    }
}
