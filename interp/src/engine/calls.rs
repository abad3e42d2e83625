//! What a thread hands to other stages as it runs: vertices, rays, calls and hits.

use wavecheck_ir::{Loc, Module, Op, Scalar};

use super::{Cell, Memory};

/// One such op, as one thread ran it. A thread's are observable in their order.
#[derive(Clone, Debug)]
pub struct Effect {
    pub op: Op,
    pub loc: Loc,
    /// Of a vertex, and its place among those in the run's outputs.
    pub stream: u32,
    pub vertex: usize,
    /// The op's scalars, less the bits that it ignores. A scene is its number. A vertex has one: whether it starts a strip.
    pub operands: Vec<(Scalar, Cell)>,
}

impl Effect {
    /// What the operands before the payload or the attributes are called.
    pub fn operand_names(op: Op) -> &'static [&'static str] {
        #[rustfmt::skip]
        const OF_RAY: [&str; 14] = [
            "the scene", "the flags", "the mask", "the hit group", "the stride", "the miss shader",
            "Origin.x", "Origin.y", "Origin.z", "TMin", "Direction.x", "Direction.y", "Direction.z", "TMax",
        ];
        match op {
            Op::TraceRay => &OF_RAY,
            Op::CallShader => &["the shader"],
            Op::ReportHit => &["the distance", "the kind"],
            Op::EmitVertex => &["the start of a strip"],
            _ => &[],
        }
    }

    /// The payload, the parameter or the attributes.
    pub fn record(&self) -> &[(Scalar, Cell)] {
        &self.operands[Self::operand_names(self.op).len()..]
    }
}

/// What comes back to the thread.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Of each scalar of the op's result. Those that are missing are undefined.
    pub bits: Vec<u64>,
    pub ends_thread: bool,
}

/// The other stages of a ray tracing pipeline.
pub trait Callees {
    /// `memories` are the caller's, and are left as the callees leave them. `None` stops the run.
    fn call(&mut self, thread: u32, effect: &Effect, memories: &mut [Memory]) -> Option<Answer>;
}

pub(super) fn booleans(module: &Module) -> u64 {
    let mut mask = 0;
    for function in module.functions.values().filter(|_| module.entry.stage.is_of_rays()) {
        function.walk(function.body, &mut |inst| {
            if matches!(function[inst].op, Op::TraceRay | Op::CallShader) {
                let mut bit = 1u64;
                module.types.for_each_leaf(function.ty(function.result(inst)), &mut |leaf| {
                    mask |= if leaf.scalar() == Some(Scalar::Bool) { bit } else { 0 };
                    bit = bit.rotate_left(1);
                });
            }
        });
    }
    mask
}
