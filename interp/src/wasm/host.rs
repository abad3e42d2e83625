//! Serves a module's requests, and reads and writes the scalars in its memory.

use std::sync::Arc;

use wasmtime::{Caller, Memory, StoreLimits};
use wavecheck_ir::{Op, Scalar};
use wavecheck_wasm::{Interface, MATH_OPERANDS, Request, words_in};

use super::image;
use super::launch::Bindings;
use super::runtime::CannotRun;
use crate::engine::{Cell, GroupOutput};

/// The fuel that one lane's request costs, so that a loop of them ends about as soon as any other.
const MATH_FUEL: u64 = 200;
const IMAGE_FUEL: u64 = 1000;

pub(super) struct Host {
    pub interface: Arc<Interface>,
    pub bindings: Arc<Bindings>,
    pub memory: Option<Memory>,
    pub limits: StoreLimits,
    /// Of the current group.
    pub group_output: GroupOutput,
}

/// A module's memory.
pub(super) struct Words<'a> {
    pub bytes: &'a mut [u8],
    pub plane_stride: u32,
}

/// One lane's words in consecutive planes.
pub(super) struct Lane<'a> {
    pub words: Words<'a>,
    address: u32,
}

impl Words<'_> {
    pub fn fill(&mut self, address: u32, words: impl IntoIterator<Item = u32>) {
        let places = self.bytes[address as usize..].as_chunks_mut().0;
        places.iter_mut().zip(words).for_each(|(place, word)| *place = word.to_le_bytes());
    }

    /// A scalar whose words are `stride` bytes apart.
    pub fn get(&self, address: u32, stride: u32, scalar: Scalar) -> u64 {
        let word = |index: u32| {
            self.bytes[(address + index * stride) as usize..].first_chunk().map_or(0, |&word| u32::from_le_bytes(word))
        };
        (0..words_in(scalar)).fold(0, |bits, index| bits | u64::from(word(index)) << (32 * index)) & scalar.mask()
    }

    pub fn set(&mut self, address: u32, stride: u32, scalar: Scalar, bits: u64) {
        let bits = if scalar == Scalar::Bool && bits != 0 { u64::MAX } else { bits & scalar.mask() };
        (0..words_in(scalar)).for_each(|index| self.fill(address + index * stride, [(bits >> (32 * index)) as u32]));
    }

    pub fn lane(&mut self, first_plane: u32, lane: u32) -> Lane<'_> {
        Lane { words: Words { bytes: self.bytes, plane_stride: self.plane_stride }, address: first_plane + 4 * lane }
    }
}

impl Lane<'_> {
    pub fn get(&self, plane: u32, scalar: Scalar) -> u64 {
        self.get_in_quad(self.address / 4 % 4, plane, scalar)
    }

    /// What one of the four lanes of its quad has.
    pub fn get_in_quad(&self, lane: u32, plane: u32, scalar: Scalar) -> u64 {
        let stride = self.words.plane_stride;
        self.words.get((self.address & !15) + 4 * lane + plane * stride, stride, scalar)
    }

    pub fn set(&mut self, plane: u32, scalar: Scalar, bits: u64) {
        let stride = self.words.plane_stride;
        self.words.set(self.address + plane * stride, stride, scalar, bits);
    }

    /// Whether the first plane, a mask, has this lane.
    pub fn is_set(&self) -> bool {
        self.get(0, Scalar::Bool) != 0
    }
}

/// The function that a module imports.
pub(super) fn serve(mut caller: Caller<'_, Host>, request: u32) -> wasmtime::Result<u32> {
    let memory = caller.data().memory.ok_or_else(|| wasmtime::Error::msg("a request came before the memory"))?;
    let (bytes, Host { interface, bindings, group_output, .. }) = memory.data_and_store_mut(&mut caller);
    let (mut words, (request, planes)) =
        (Words { bytes, plane_stride: interface.plane_stride }, &interface.requests[request as usize]);
    let mut cost = 0;
    if let &Request::Math(op) = request {
        let args = [0, 8, 16].map(|offset| f64::from_bits(words.get(MATH_OPERANDS + offset, 4, Scalar::F64)));
        words.set(MATH_OPERANDS, 4, Scalar::F64, math(op, args).to_bits());
        cost = MATH_FUEL;
    } else {
        for lane in 0..interface.lanes {
            let mut lane = words.lane(*planes, lane);
            match request {
                Request::Image(request) if lane.is_set() => {
                    image::serve(request, bindings, &mut lane);
                    cost += IMAGE_FUEL;
                }
                Request::GroupOutput { counts, payload } if lane.is_set() && group_output.counts.is_empty() => {
                    *group_output = read_group_output(&lane, *counts, payload);
                }
                Request::Opaque(name) if lane.is_set() => return Err(CannotRun(name.clone()).into()),
                _ => {}
            }
        }
    }
    caller.set_fuel(caller.get_fuel()?.saturating_sub(cost))?;
    Ok(0)
}

fn read_group_output(lane: &Lane<'_>, counts: u32, payload: &[Scalar]) -> GroupOutput {
    let mut plane = 1;
    let mut next = |scalar| {
        plane += words_in(scalar);
        Cell::clean(lane.get(plane - words_in(scalar), scalar))
    };
    let counts = (0..counts).map(|_| next(Scalar::I32)).collect();
    GroupOutput { counts, payload: payload.iter().map(|&scalar| (scalar, next(scalar))).collect() }
}

fn math(op: Op, [a, b, c]: [f64; 3]) -> f64 {
    match op {
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Atan2 => a.atan2(b),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::Fma => a.mul_add(b, c),
        _ => unreachable!("{op:?} is not left to the host"),
    }
}
