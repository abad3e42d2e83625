//! A symbolic run on the pipeline's own data, for holding the evaluator to the interpreter.

use wavecheck_oracle::Side;

use super::point::{Circuit, Point};
use crate::eval::{Effects, Store, Sym, World};
use crate::term::{Graph, Kind, Term};
use crate::{Obstacle, Sizes, Unproved};

/// What the first group, or the first wave of vertices or pixels, leaves. `None` is undefined.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    pub has_undefined_behaviour: bool,
    /// Whether an undefined value decided a branch, an address or a divisor.
    pub has_doubts: bool,
    /// The bytes of each of the pipeline's memories.
    pub buffers: Vec<Vec<Option<u8>>>,
    /// For each thread: whether it is discarded, and every scalar of its outputs.
    pub threads: Vec<(bool, Vec<Option<u64>>)>,
}

impl Evaluation {
    pub(crate) fn of(g: &Graph, world: &World, effects: &Effects) -> Result<Self, Unproved> {
        let writes = || effects.logs.iter().flat_map(|(store, log)| log.0.iter().map(move |write| (*store, write)));
        let syms =
            writes().map(|(_, write)| write.value).chain(effects.outputs.iter().flat_map(|it| it.values.clone()));
        let hazards = [&effects.faults, &effects.doubts, &effects.escapes].into_iter().flatten();
        let mut roots = Vec::from_iter(syms.flat_map(|sym| [sym.bits, sym.undefined, sym.spoiled]));
        roots.extend(writes().flat_map(|(_, write)| [write.when, write.address.term]));
        roots.extend(hazards.map(|hazard| hazard.when).chain(effects.discarded.iter().copied()));
        let circuit = Circuit::new(g, roots);
        let has_image = circuit.terms.iter().any(|&term| matches!(g.kind(term), Kind::Unknown(_)));
        if has_image || effects.events.iter().any(|events| !events.is_empty()) {
            return Err(Obstacle::Unsupported("the contents of images".into()).into());
        }
        let values = circuit.run(g, world, &mut Point::sample(0).sized(Sizes::Fixed));
        let value = |term: Term| values[circuit.position(term)];
        if let Some(escape) = effects.escapes.iter().find(|escape| value(escape.when) != 0) {
            return Err(Unproved::at(Obstacle::Open(escape.concern), Side::Before, escape.loc));
        }
        let defined = |sym: Sym, mask: u64| {
            (value(sym.spoiled) == 0 && value(sym.undefined) & mask == 0).then(|| value(sym.bits))
        };

        let contents = world.inputs[0].buffers.iter().map(|buffer| buffer.bytes.iter().copied().map(Some).collect());
        let mut buffers: Vec<Vec<Option<u8>>> = contents.collect();
        for (store, write) in writes().filter(|(_, write)| value(write.when) != 0) {
            let Store::Buffer(buffer) = store else { continue };
            let start = value(write.address.term) as usize;
            for (at, byte) in
                buffers[buffer].get_mut(start..start + world.unit as usize).into_iter().flatten().enumerate()
            {
                *byte = defined(write.value, 0xff << (8 * at)).map(|bits| (bits >> (8 * at)) as u8);
            }
        }
        let outputs = |thread: usize| effects.outputs.iter().map(|it| defined(it.values[thread], u64::MAX)).collect();
        Ok(Self {
            has_undefined_behaviour: effects.faults.iter().any(|fault| value(fault.when) != 0),
            has_doubts: effects.doubts.iter().any(|doubt| value(doubt.when) != 0),
            buffers,
            threads: effects
                .discarded
                .iter()
                .enumerate()
                .map(|(thread, &it)| (value(it) != 0, outputs(thread)))
                .collect(),
        })
    }
}
