//! One input, and what terms come to on it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wavecheck_interp::inputs::Launch;

use super::solver::Model;
use crate::Sizes;
use crate::eval::World;
use crate::term::{Graph, Input, Kind, Node, Term, compute, float_type, mask};

/// How many inputs are tried before the solver is asked. The first is the pipeline's.
pub(super) const SAMPLES: usize = 24;

/// Where a point takes the sizes of buffers and its group from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// The pipeline's buffers, and the only group.
    Alone,
    /// The pipeline's buffers and dispatch, and its first group.
    First,
    Chosen,
    Random,
}

/// It takes what the solver chose, and for the rest the pipeline's data or random ones.
#[derive(Clone)]
pub(super) struct Point {
    chosen: Model,
    seed: usize,
    shape: Shape,
    /// What has been asked of it, and so has to be in its pipeline.
    pub inputs: FxHashMap<Input, u64>,
    /// Likewise, by buffer and address.
    pub memory: FxHashMap<(usize, usize), u64>,
}

/// Terms in an order in which they can be computed.
pub(super) struct Circuit {
    pub terms: Vec<Term>,
    operands: Vec<SmallVec<[u32; 4]>>,
}

impl Circuit {
    pub fn new(g: &Graph, roots: impl IntoIterator<Item = Term>) -> Self {
        let mut circuit = Self { terms: g.cone(roots), operands: Vec::new() };
        let operands = |&term: &Term| g.args(term).iter().map(|&arg| circuit.position(arg) as u32).collect();
        circuit.operands = circuit.terms.iter().map(operands).collect();
        circuit
    }

    pub fn position(&self, term: Term) -> usize {
        self.terms.partition_point(|&other| other < term)
    }

    pub fn run(&self, g: &Graph, world: &World, point: &mut Point) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.terms.len());
        let mut args = Vec::new();
        for (&term, operands) in self.terms.iter().zip(&self.operands) {
            let &Node { kind, width, args: ref terms } = g.node(term);
            args.clear();
            args.extend(operands.iter().map(|&at| values[at as usize]));
            let value = match kind {
                Kind::Input(input) => point.input(world, term, input, width),
                Kind::Load(_) if args[0] + u64::from(width / 8) > args[1] => 0,
                Kind::Load(buffer) => point.load(world, term, (buffer as usize, args[0] as usize), width),
                Kind::Unknown(_) => {
                    point.chosen.get(&term).copied().unwrap_or_else(|| point.random((kind, &args), width))
                }
                _ => compute(kind, width, terms.first().map_or(width, |&arg| g.width(arg)), &args),
            };
            values.push(value & mask(width));
        }
        values
    }
}

impl Point {
    pub fn sample(seed: usize) -> Self {
        Self { seed, ..Self::of(Model::default()) }
    }

    /// As [`Point::sample`], with sizes and a group that no pipeline is made for.
    pub fn wild(seed: usize) -> Self {
        Self { shape: Shape::Random, ..Self::sample(seed) }
    }

    pub fn of(chosen: Model) -> Self {
        Self { chosen, seed: 0, shape: Shape::Alone, inputs: FxHashMap::default(), memory: FxHashMap::default() }
    }

    pub fn sized_by(chosen: Model) -> Self {
        Self { shape: Shape::Chosen, ..Self::of(chosen) }
    }

    pub fn sized(self, sizes: Sizes) -> Self {
        Self { shape: if sizes == Sizes::Fixed { Shape::First } else { Shape::Alone }, ..self }
    }

    /// Each seed favours numbers of one size, so that branches on small ones are taken both ways.
    fn random(&self, key: impl Hash, width: u32) -> u64 {
        let stir = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let bits = stir(stir(FxBuildHasher.hash_one((self.seed, key))));
        let small = bits >> 8;
        let power = 1u64 << (small % u64::from(width));
        match if self.seed.is_multiple_of(2) { self.seed as u64 / 2 } else { bits & 255 } % 8 {
            0 => small & 3,
            1 => small & 15,
            2 => small & 1023,
            3 => [power, power - 1, !(small >> 8 & 3), 0][(small >> 16) as usize & 3],
            4 if width >= 16 => float_type(width).float_bits((small & 63) as f64 / 8.0 - 3.0),
            _ => stir(bits),
        }
    }

    fn input(&mut self, world: &World, term: Term, input: Input, width: u32) -> u64 {
        let given = &world.inputs[0];
        let spec = |id| given.spec_constants.iter().find(|constant| constant.0 == id).map(|constant| constant.1);
        let usual = match (input, &given.launch) {
            (Input::Size(buffer), _) => given.buffers.get(buffer as usize).map_or(0, |it| it.bytes.len() as u64),
            (Input::GroupCount(axis), Launch::Groups { count, .. }) if self.shape == Shape::First => {
                count[usize::from(axis)].into()
            }
            (Input::Helper(thread), Launch::Threads { helpers }) => {
                (helpers.get(thread as usize) == Some(&true)).into()
            }
            (Input::Absent(thread), Launch::Threads { helpers }) => (thread as usize >= helpers.len()).into(),
            (Input::Specialised(id), _) => spec(id).is_some().into(),
            (Input::SpecConstant(id), _) => spec(id).unwrap_or(0),
            _ => world.given.get(&input).copied().unwrap_or(0),
        };
        let is_shape = matches!(input, Input::Size(_) | Input::GroupId(_) | Input::GroupCount(_));
        let value = match (self.chosen.get(&term), input) {
            (_, Input::Size(_)) if self.shape == Shape::Random => {
                self.random(input, width) | (self.seed as u64 & 2) << 24
            }
            _ if is_shape && matches!(self.shape, Shape::Alone | Shape::First) => usual,
            (Some(&chosen), _) => chosen,
            _ if self.seed == 0 || matches!(input, Input::Position { .. } | Input::Absent(_)) => usual,
            (_, Input::Helper(thread)) => (thread % 4 != 0 && self.random(input, 32) % 5 == 1).into(),
            _ => self.random(input, width),
        };
        *self.inputs.entry(input).or_insert(value & mask(width))
    }

    fn load(&mut self, world: &World, term: Term, place @ (buffer, address): (usize, usize), width: u32) -> u64 {
        let value = match self.chosen.get(&term) {
            Some(&chosen) => chosen,
            None if self.seed == 0 => {
                let bytes = world.inputs[0]
                    .buffers
                    .get(buffer)
                    .and_then(|it| it.bytes.get(address..address + width as usize / 8));
                bytes.into_iter().flatten().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            None => self.random(place, width),
        };
        *self.memory.entry(place).or_insert(value & mask(width))
    }
}
