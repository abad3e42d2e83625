//! Pairs up what two runs produced: buffers by name, stage outputs by semantic or location.

use std::fmt;

use wavecheck_ir::{Interface, Loc, Module, Op, Rate, Scalar, Space, Stage, SystemValue};

use super::Side;
use super::cell::float_type;
use super::effects::{Vertices, describe, pair_effects};
use wavecheck_interp::engine::{Cell, Memory, Run, StageOutput, Tags, Writer};
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_interp::signature::{Rows, semantic_key};

/// Where one scalar of output is.
#[derive(Clone, Copy)]
pub(super) enum Spot<'a> {
    Buffer {
        index: usize,
        name: &'a str,
        offset: usize,
    },
    /// `copy` is the vertex, control point or primitive.
    Output {
        name: &'a str,
        loc: Loc,
        copy: Option<usize>,
        row: u32,
        component: u32,
    },
    Discard,
    Count(usize),
    Payload(usize),
    /// How many things a thread handed to other stages.
    Effects,
    /// One of those, or an operand of it.
    Effect {
        op: Op,
        loc: Loc,
        ordinal: usize,
        operand: Option<usize>,
    },
}

impl fmt::Display for Spot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Buffer { name, offset, .. } => write!(f, "byte {offset} of {name}"),
            Self::Output { name, copy, row, component, .. } => {
                write!(f, "the output {name}")?;
                copy.into_iter()
                    .chain((row > 0).then_some(row as usize))
                    .try_for_each(|index| write!(f, "[{index}]"))?;
                write!(f, ".{}", ["x", "y", "z", "w"][component as usize % 4])
            }
            Self::Discard => f.write_str("whether the pixel is discarded"),
            Self::Effects => f.write_str("the number of a thread's vertices, rays, calls or hits"),
            Self::Effect { op, ordinal, operand, .. } => {
                write!(f, "{} (the thread's number {})", describe(op, operand), ordinal + 1)
            }
            Self::Count(index) => write!(f, "count {index} of the mesh"),
            Self::Payload(index) => write!(f, "scalar {index} of the payload"),
        }
    }
}

/// What in the code gives a scalar of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Store(Side, Writer),
    /// One of the run's outputs, and a scalar of that.
    Output {
        port: usize,
        scalar: u32,
    },
    Discard,
    Count(usize),
    Payload,
    Effects,
    Effect(Op, usize),
}

impl Spot<'_> {
    /// The output that it is a scalar of.
    pub fn output(self) -> String {
        match self {
            Self::Buffer { name, .. } => name.into(),
            Self::Output { name, loc, row, component, .. } => {
                Self::Output { name, loc, copy: None, row, component }.to_string()
            }
            Self::Payload(_) => "the payload".into(),
            Self::Effect { op, operand, .. } => describe(op, operand),
            Self::Discard | Self::Count(_) | Self::Effects => self.to_string(),
        }
    }
}

/// One scalar on both sides.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub spot: Spot<'a>,
    /// On each side. Where one wrote nothing, it has the other's.
    pub places: [Place; 2],
    pub cells: [Cell; 2],
    /// Its type, if declared.
    pub scalar: Option<Scalar>,
    pub bytes: usize,
    pub thread: Option<u32>,
    /// Why a write that a side did not make could account for a difference.
    pub unseen: [Tags; 2],
}

impl<'a> Pair<'a> {
    pub fn typed(spot: Spot<'a>, places: [Place; 2], cells: [Cell; 2], scalar: Scalar, thread: u32) -> Self {
        Self {
            spot,
            places,
            cells,
            scalar: Some(scalar),
            bytes: scalar.bytes() as usize,
            thread: Some(thread),
            unseen: [Tags::empty(); 2],
        }
    }
}

pub(super) const UNWRITTEN: Cell = Cell::tagged(0, Tags::UNDEFINED);

pub(super) fn pair_memories<'a>(sides: [&'a [Memory]; 2], has_barriers: bool, visit: &mut impl FnMut(Pair<'a>)) {
    for (index, before) in sides[0].iter().enumerate() {
        let same_place = sides[1].get(index).filter(|after| after.name == before.name);
        let Some(after) = same_place.or_else(|| sides[1].iter().find(|after| after.name == before.name)) else {
            continue;
        };
        let (both, len) = ([before, after], before.bytes().len().min(after.bytes().len()));
        let mut spans: Vec<_> =
            both.iter().flat_map(|memory| memory.written().map(|offset| (offset, offset + memory.unit()))).collect();
        spans.sort();
        let (mut offset, records) = (0, crate::records::matched(both));
        for (start, end) in spans {
            offset = offset.max(start);
            while offset < end.min(len) {
                let float =
                    float_type(before.tags_at(offset) | after.tags_at(offset)).map(|scalar| scalar.bytes() as usize);
                let bytes = float.unwrap_or(before.unit().min(after.unit())).min(len - offset);
                let (cells, unseen) = match records.get(&offset) {
                    Some(&cells) => (cells, [Tags::empty(); 2]),
                    None => (
                        both.map(|memory| memory.peek(offset, bytes)),
                        both.map(|memory| memory.unseen_at(offset, has_barriers)),
                    ),
                };
                let thread = after.writer(offset).or_else(|| before.writer(offset));
                let [old, new] = [(Side::Before, before), (Side::After, after)]
                    .map(|(side, memory)| Some(Place::Store(side, memory.place(offset)?)));
                visit(Pair {
                    places: [old.or(new), new.or(old)]
                        .map(|place| place.unwrap_or(Place::Store(Side::Before, Writer::default()))),
                    spot: Spot::Buffer { index, name: &before.name, offset },
                    cells,
                    scalar: None,
                    bytes,
                    thread,
                    unseen,
                });
                offset += bytes;
            }
        }
    }
}

/// One component of one row of an output variable.
pub(crate) struct Channel<'a> {
    name: &'a str,
    loc: Loc,
    pub interface: &'a Interface,
    pub semantic: String,
    pub location: Option<u32>,
    pub rows: Rows,
    pub row: u32,
    pub component: u32,
    /// What the other side calls this component.
    key: u32,
    port: usize,
    output: &'a StageOutput,
}

impl<'a> Channel<'a> {
    /// `doubts` say why, on each side, it might not count at all. One that the shader never sets is not part of what it wrote.
    fn pair(
        &self,
        twin: Option<&Self>,
        copy: Option<usize>,
        cells: [Cell; 2],
        doubts: [Tags; 2],
        thread: u32,
    ) -> Option<Pair<'a>> {
        let Self { name, loc, row, component, .. } = *self;
        let spot = Spot::Output { name, loc, copy, row, component };
        let places = [self.place(), twin.unwrap_or(self).place()];
        let chosen = [0, 1].map(|side| cells[side].chosen_by(doubts[side]));
        (cells[0].shadow.tags != Tags::UNDEFINED).then(|| Pair::typed(spot, places, chosen, self.rows.scalar, thread))
    }

    /// A scalar of a payload as it came in, which is how a shader that does not declare the payload leaves it.
    fn as_given(&self, module: &Module, inputs: &Inputs, thread: usize) -> Option<Cell> {
        let is_it = |global: &wavecheck_ir::Global| {
            global.space == Space::Input && global.interface.as_ref() == Some(self.interface)
        };
        let (_, bits) = inputs
            .stage_inputs
            .iter()
            .find(|input| self.interface.is(SystemValue::Payload) && is_it(&module.globals[input.0]))?;
        bits.get(thread).copied().map(Cell::clean)
    }

    /// `unit` is a thread or a group.
    pub fn cell(&self, unit: usize, copy: usize) -> Cell {
        let Rows { copies, count, width, .. } = self.rows;
        let index = ((unit * copies as usize + copy) * count as usize + self.row as usize) * width as usize
            + self.component as usize;
        self.output.cells.get(index).filter(|_| copy < copies as usize).copied().unwrap_or(UNWRITTEN)
    }

    fn place(&self) -> Place {
        Place::Output { port: self.port, scalar: self.row * self.rows.width + self.component }
    }

    fn matches(&self, other: &Self) -> bool {
        let by_semantic = !self.semantic.is_empty() && !other.semantic.is_empty();
        let is_same_row = if by_semantic {
            self.semantic == other.semantic
        } else {
            self.location.is_some() && self.location == other.location
        };
        is_same_row
            && self.key == other.key
            && (self.interface.rate, self.interface.stream) == (other.interface.rate, other.interface.stream)
    }
}

pub(crate) fn channels<'a>(module: &'a Module, run: &'a Run) -> Vec<Channel<'a>> {
    let mut all: Vec<Channel<'a>> = Vec::new();
    for (port, output) in run.outputs.iter().enumerate() {
        let global = &module.globals[output.global];
        let Some(interface) = &global.interface else { continue };
        let rows = Rows::of(&module.types, global.ty, interface.rate);
        for (row, component) in (0..rows.count).flat_map(|row| (0..rows.width).map(move |component| (row, component))) {
            let (semantic, location) =
                (semantic_key(interface, row), interface.location.map(|first| first.wrapping_add(row)));
            all.push(Channel {
                name: &global.name,
                loc: global.loc,
                interface,
                semantic,
                location,
                rows,
                row,
                component,
                key: component,
                port,
                output,
            });
        }
    }
    // SPIR-V packs all of a kind of distance into one array.
    for kind in [SystemValue::ClipDistance, SystemValue::CullDistance] {
        let mut distances: Vec<_> = all.iter_mut().filter(|channel| channel.interface.is(kind)).collect();
        distances.sort_by_key(|channel| (channel.interface.index.wrapping_add(channel.row), channel.component));
        distances
            .into_iter()
            .zip(0..)
            .for_each(|(channel, key)| (channel.semantic, channel.key) = (kind.semantic().into(), key));
    }
    all
}

pub(super) fn pair_stage<'a>(
    modules: [&'a Module; 2],
    runs: [&'a Run; 2],
    inputs: &Inputs,
    visit: &mut impl FnMut(Pair<'a>),
) {
    if runs[0].discarded.is_empty() && runs[0].groups.is_empty() {
        return;
    }
    let [before, after] = [0, 1].map(|side| channels(modules[side], runs[side]));
    let matched: Vec<_> = before.iter().map(|old| (old, after.iter().find(|new| old.matches(new)))).collect();
    for Vertices { thread, ordinal, stream, places, doubts } in pair_effects(runs, visit) {
        for &(old, new) in matched.iter().filter(|both| both.0.interface.stream == stream) {
            let cells = [old.cell(places[0], 0), new.map_or(UNWRITTEN, |new| new.cell(places[1], 0))];
            old.pair(new, Some(ordinal), cells, doubts, thread).into_iter().for_each(&mut *visit);
        }
    }
    if modules[0].entry.stage == Stage::Geometry {
        return;
    }

    let pair_outputs =
        |unit, thread, copies: &dyn Fn(Rate) -> usize, doubts: [Tags; 2], visit: &mut dyn FnMut(Pair<'a>)| {
            for (&(old, new), copy) in
                matched.iter().flat_map(|both| (0..copies(both.0.interface.rate)).map(move |copy| (both, copy)))
            {
                let other = new.map(|new| new.cell(unit, copy)).or_else(|| old.as_given(modules[0], inputs, unit));
                let cells = [old.cell(unit, copy), other.unwrap_or(UNWRITTEN)];
                old.pair(new, old.interface.rate.is_arrayed().then_some(copy), cells, doubts, thread)
                    .into_iter()
                    .for_each(&mut *visit);
            }
        };
    for (thread, (&old, &new)) in runs[0].discarded.iter().zip(&runs[1].discarded).enumerate() {
        let is_kept = old.bits == 0 && new.bits == 0;
        let is_helper = matches!(&inputs.launch, Launch::Threads { helpers } if helpers[thread]);
        if !is_helper && (!is_kept || (old.shadow.tags | new.shadow.tags).is_tainted()) {
            visit(Pair::typed(Spot::Discard, [Place::Discard; 2], [old, new], Scalar::Bool, thread as u32));
        }
        if is_kept {
            pair_outputs(thread, thread as u32, &|_| 1, [old.shadow.tags, new.shadow.tags], visit);
        }
    }
    let group_size: u32 = modules[0].entry.threads.iter().product();
    for (group, (old, new)) in runs[0].groups.iter().zip(&runs[1].groups).enumerate() {
        let thread = group as u32 * group_size;
        let counts = |index: usize| [old, new].map(|side| side.counts.get(index).copied().unwrap_or_default());
        (0..old.counts.len().max(new.counts.len())).for_each(|index| {
            visit(Pair::typed(Spot::Count(index), [Place::Count(index); 2], counts(index), Scalar::I32, thread))
        });
        for (index, &(scalar, cell)) in
            old.payload.iter().enumerate().filter(|(_, leaf)| leaf.1.shadow.tags != Tags::UNDEFINED)
        {
            let other = new.payload.get(index).map_or(UNWRITTEN, |leaf| leaf.1);
            visit(Pair::typed(Spot::Payload(index), [Place::Payload; 2], [cell, other], scalar, thread));
        }
        let copies = |rate| {
            if modules[0].entry.stage == Stage::Hull {
                return if rate == Rate::Vertex { group_size as usize } else { 1 };
            }
            counts(usize::from(rate == Rate::Primitive))
                .map(|count| count.bits)
                .into_iter()
                .min()
                .unwrap_or(0)
                .min(1 << 12) as usize
        };
        pair_outputs(
            group,
            thread,
            &copies,
            [0, 1].map(|side| counts(0)[side].as_choice() | counts(1)[side].as_choice()),
            visit,
        );
    }
}
