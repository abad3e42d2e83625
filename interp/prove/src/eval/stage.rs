//! What a stage is given and gives: globals, ids, helper lanes and outputs.

use wavecheck_interp::signature::{Rows, semantic_key};
use wavecheck_ir::{Constant, EntryFlags, Global, GlobalId, Interface, Loc, Op, Rate, Scalar, Space, Stage};

use super::values::Site;
use super::{Machine, Root, Step, Sym, Val, unsupported};
use crate::term::{Input, Kind, TRUE, Term};

/// Group ids are taken to be below 2 to this power, which is Direct3D's limit.
const GROUP_ID_BITS: u32 = 16;

/// One row of a signature.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub semantic: String,
    pub location: Option<u32>,
    pub scalar: Scalar,
}

/// One component of one row of the outputs.
pub(crate) struct Channel {
    pub row: Row,
    pub component: u32,
    /// For each thread.
    pub values: Vec<Sym>,
    pub loc: Loc,
}

impl Row {
    fn of(interface: &Interface, row: u32, scalar: Scalar) -> Self {
        Self {
            semantic: semantic_key(interface, row),
            location: interface.location.map(|it| it.wrapping_add(row)),
            scalar,
        }
    }

    pub fn is_at(&self, semantic: &str, location: Option<u32>) -> bool {
        match self.semantic.is_empty() || semantic.is_empty() {
            true => self.location.is_some() && self.location == location,
            false => self.semantic == semantic,
        }
    }

    pub fn matches(&self, other: &Self) -> bool {
        let kind = |scalar: Scalar| (scalar.bits(), scalar.is_float());
        self.is_at(&other.semantic, other.location) && kind(self.scalar) == kind(other.scalar)
    }
}

impl Machine<'_> {
    pub(super) fn start(&mut self) -> Step {
        if self.module.entry.stage == Stage::Pixel {
            self.helpers = Vec::from_iter((0..self.lanes as u32).map(|lane| self.g.input(Input::Helper(lane), 1)));
            // So a wave need not be full.
            self.stop_idle_quads();
        }
        for lane in (1..self.lanes).filter(|_| self.module.entry.stage == Stage::Vertex) {
            let is_absent = self.g.input(Input::Absent(lane as u32), 1);
            self.alive[lane] = self.g.and_not(self.alive[lane - 1], is_absent);
            self.helpers[lane] = self.g.not(self.alive[lane]);
        }
        for (id, global) in self.module.globals.iter() {
            let pointer = match global.space {
                Space::Shared if !matches!(global.initial, Constant::Leaves(_)) => {
                    self.pointer(Root::Shared(id), |m, _| m.origin())
                }
                Space::Private | Space::Output => {
                    let contents = self.constant(global.ty, &global.initial)?;
                    self.variable(contents, global.marks)
                }
                Space::Input if !self.module.entry.stage.has_groups() => {
                    let contents = self.stage_input(id, global)?;
                    self.variable(contents, global.marks)
                }
                // Refused if it is used.
                _ => continue,
            };
            self.globals.insert(id, pointer);
        }
        Ok(())
    }

    fn stage_input(&mut self, id: GlobalId, global: &Global) -> Step<Val> {
        let Some(interface) = &global.interface else { return unsupported("an input with no semantic") };
        let Rows { count, scalar, width, .. } = Rows::of(&self.module.types, global.ty, interface.rate);
        if self.widths(global.ty)?.iter().any(|&bits| bits != scalar.bits()) || count == 0 {
            return unsupported("an input of mixed types");
        }
        let is_position = self.module.entry.stage == Stage::Pixel && interface.semantic == "SV_POSITION";
        self.build(global.ty, |m, leaf, thread| {
            let leaf = leaf as u32;
            let wanted = Row::of(interface, leaf / width % count, scalar);
            let row = m.world.rows.iter().position(|row| row.matches(&wanted)).unwrap_or_else(|| {
                m.world.rows.push(wanted);
                m.world.rows.len() - 1
            });
            // Copy 0 is the interpolated value, and the others are those of the vertices.
            let copy = if interface.rate == Rate::Thread { 0 } else { 1 + leaf / width / count };
            let input = Input::Stage { row: row as u32, copy, component: leaf % width, thread: thread as u32 };
            let input = match input {
                Input::Stage { row, copy: 0, component: component @ 0..2, thread } if is_position => {
                    Input::Position { row, component, thread }
                }
                other => other,
            };
            let given = m.world.inputs[m.side as usize].stage_inputs.iter().find(|given| given.0 == id);
            let position = thread * m.module.types.leaf_count(global.ty) as usize + leaf as usize;
            m.world.given.extend(given.and_then(|given| given.1.get(position)).map(|&bits| (input, bits)));
            let bits = m.g.input(input, scalar.bits());
            Ok(m.g.clean(bits))
        })
    }

    fn group_id(&mut self, axis: usize) -> Term {
        let id = self.g.input(Input::GroupId(axis as u8), GROUP_ID_BITS);
        self.g.resize(id, 32)
    }

    pub(super) fn builtin(&mut self, site: &Site) -> Step<Val> {
        let size @ [x, y, _] = self.module.entry.threads;
        let has_tiles = self.world.models[self.side as usize].quad_tiles;
        let wave_size = self.world.wave_size as u32;
        let op = site.data.op;
        if !self.module.entry.stage.has_groups() && !matches!(op, Op::LaneIndex | Op::LaneCount | Op::IsHelper) {
            return site.refuse();
        }
        self.build(site.result_type(), |m, axis, thread| {
            let position = thread as u32;
            let id = || {
                let tile = position % (x * y) / 4;
                match has_tiles {
                    true => {
                        [tile % (x / 2) * 2 + position % 2, tile / (x / 2) * 2 + position % 4 / 2, position / (x * y)]
                    }
                    false => [position % x, position / x % y, position / (x * y)],
                }
            };
            let bits = match op {
                Op::IsHelper => m.helpers[thread],
                Op::LaneIndex => m.g.word(position % wave_size),
                Op::LaneCount => m.g.word(wave_size),
                Op::WaveIndex => m.g.word(position / wave_size),
                Op::GroupThreadId => m.g.word(id()[axis]),
                Op::GroupIndex => m.g.word(id()[0] + x * (id()[1] + y * id()[2])),
                Op::GroupId => m.group_id(axis),
                Op::DispatchThreadId => {
                    let group = m.group_id(axis);
                    let first = m.g.scale(group, size[axis].into());
                    m.g.op_with(Kind::Add, first, id()[axis].into())
                }
                _ => {
                    let group = m.group_id(axis);
                    let at_least = m.g.op_with(Kind::Add, group, 1);
                    let count = m.g.input(Input::GroupCount(axis as u8), GROUP_ID_BITS);
                    let count = m.g.resize(count, 32);
                    m.g.op(Kind::UMax, &[count, at_least])
                }
            };
            Ok(m.g.clean(bits))
        })
    }

    pub(super) fn discard(&mut self, site: &Site) -> Step {
        if self.module.entry.stage != Stage::Pixel {
            return site.refuse();
        }
        for (helper, &active) in self.helpers.iter_mut().zip(&self.active) {
            *helper = self.g.or(*helper, active);
        }
        if !self.module.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS) {
            self.stop_idle_quads();
        }
        if site.data.op == Op::Kill {
            self.retire();
        }
        Ok(())
    }

    /// A quad of helpers has nothing left to help, and stops.
    fn stop_idle_quads(&mut self) {
        for (helpers, alive) in self.helpers.chunks(4).zip(self.alive.chunks_mut(4)) {
            let stops = helpers.iter().fold(TRUE, |all, &helper| self.g.and(all, helper));
            alive.fill(self.g.not(stops));
        }
    }

    pub(super) fn collect_outputs(&mut self) {
        self.effects.discarded.clone_from(&self.helpers);
        for (id, global) in self.module.globals.iter().filter(|(_, global)| global.space == Space::Output) {
            let (Some(interface), Root::Variable(variable)) = (&global.interface, self.globals[&id].root) else {
                continue;
            };
            let Rows { scalar, width, .. } = Rows::of(&self.module.types, global.ty, Rate::Thread);
            for (leaf, values) in (0..).zip(self.variables[variable].syms.chunks(self.lanes)) {
                let row = Row::of(interface, leaf / width, scalar);
                self.effects.outputs.push(Channel {
                    row,
                    component: leaf % width,
                    values: values.into(),
                    loc: global.loc,
                });
            }
        }
    }
}
