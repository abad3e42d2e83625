//! Pairs up what the threads of two runs handed to other stages, in the order in which each did.

use wavecheck_interp::engine::{Cell, Effect, Run, Tags};
use wavecheck_ir::{Op, Scalar};

use crate::outputs::{Pair, Place, Spot, UNWRITTEN};

const NAMES: [(Op, &str); 6] = [
    (Op::EmitVertex, "an emitted vertex"),
    (Op::TraceRay, "TraceRay"),
    (Op::CallShader, "CallShader"),
    (Op::ReportHit, "ReportHit"),
    (Op::IgnoreHit, "IgnoreHit"),
    (Op::AcceptHit, "AcceptHitAndEndSearch"),
];

/// What a reader calls an op that has such an effect.
pub(crate) fn name(op: Op) -> Option<&'static str> {
    NAMES.iter().find(|row| row.0 == op).map(|row| row.1)
}

/// Names one operand, or with `None` the effect itself.
pub(crate) fn describe(op: Op, operand: Option<usize>) -> String {
    let (name, names) = (name(op).unwrap_or_default(), Effect::operand_names(op));
    let record = if op == Op::ReportHit { "attributes" } else { "payload" };
    match operand {
        None if op == Op::EmitVertex => format!("the stream of {name}"),
        None => format!("the call that was {name}"),
        Some(at) if at < names.len() => format!("{} of {name}", names[at]),
        Some(at) => format!("scalar {} of the {record} of {name}", at - names.len()),
    }
}

/// Two vertices that one thread emitted at the same turn.
pub(crate) struct Vertices {
    pub thread: u32,
    pub ordinal: usize,
    pub stream: u32,
    /// In each run's outputs.
    pub places: [usize; 2],
    pub doubts: [Tags; 2],
}

/// Visits all but the outputs of vertices, which it lists.
pub(crate) fn pair_effects<'a>(runs: [&Run; 2], visit: &mut impl FnMut(Pair<'a>)) -> Vec<Vertices> {
    let only_after = runs[1].effects.keys().filter(|thread| !runs[0].effects.contains_key(thread));
    let mut vertices = Vec::new();
    for &thread in runs[0].effects.keys().chain(only_after) {
        let sides = runs.map(|run| run.effects.get(&thread));
        let lists = sides.map(|side| side.map_or(&[][..], |side| &side.0));
        let doubts = sides.map(|side| side.map_or(Tags::empty(), |side| side.1));
        let mut add = |spot, place, cells: [Cell; 2], scalar| {
            visit(Pair::typed(
                spot,
                [place; 2],
                [0, 1].map(|side| cells[side].chosen_by(doubts[side])),
                scalar,
                thread,
            ));
        };
        add(Spot::Effects, Place::Effects, lists.map(|list| Cell::clean(list.len() as u64)), Scalar::I32);
        for (ordinal, (old, new)) in lists[0].iter().zip(lists[1]).enumerate() {
            let Effect { op, loc, stream, .. } = *old;
            let spot = |operand| Spot::Effect { op, loc, ordinal, operand };
            if (op, stream) != (new.op, new.stream) {
                let number = |it: &Effect| {
                    NAMES.iter().position(|row| row.0 == it.op).unwrap_or(0) as u64 + u64::from(it.stream)
                };
                add(spot(None), Place::Effects, [old, new].map(|it| Cell::clean(number(it))), Scalar::I32);
                break;
            }
            for (at, &(scalar, cell)) in
                old.operands.iter().enumerate().filter(|(_, it)| it.1.shadow.tags != Tags::UNDEFINED)
            {
                let other = new.operands.get(at).map_or(UNWRITTEN, |operand| operand.1);
                add(spot(Some(at)), Place::Effect(op, at), [cell, other], scalar);
            }
            if op == Op::EmitVertex {
                vertices.push(Vertices { thread, ordinal, stream, places: [old.vertex, new.vertex], doubts });
            }
        }
    }
    vertices
}
