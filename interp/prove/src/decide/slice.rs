//! The part of a formula that the solver is shown. A term at its edge may have any value in its range, so what cannot
//! be met in a slice cannot be met in the whole.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::term::{Graph, Kind, Term, Terms};

/// How far a slice goes into what both sides share.
#[derive(Clone, Copy)]
pub(super) struct Depth {
    levels: u32,
    most_terms: usize,
}

impl Depth {
    pub const SHARED: Self = Self { levels: 0, most_terms: 600 };
    pub const NEAR: Self = Self { levels: 3, most_terms: 3000 };
}

pub(super) struct Slice {
    /// Operands first.
    pub terms: Vec<Term>,
    pub edge: FxHashSet<Term>,
    pub required: Vec<Term>,
    pub excluded: Vec<Term>,
}

const BOTH_SIDES: u8 = 3;
/// A formula with no sides has nothing shared to stop at, so it is followed this much further.
const LEVELS_OF_A_HAZARD: u32 = 3;

fn is_load(g: &Graph, term: Term) -> bool {
    matches!(g.kind(term), Kind::Load(_))
}

impl Slice {
    pub fn whole(g: &Graph, required: &[Term], excluded: &[Term]) -> Self {
        let terms = g.cone(required.iter().chain(excluded).copied());
        Self { terms, edge: FxHashSet::default(), required: required.into(), excluded: excluded.into() }
    }

    /// Down to the loads, with those of the exclusions that speak of the same ones.
    pub fn of_inputs(g: &Graph, root: Term, exclusions: &[Term]) -> Self {
        let above_loads = |roots: Vec<Term>| g.cone_until(roots, |term| is_load(g, term));
        let is_leaf = |term: &Term| matches!(g.kind(*term), Kind::Load(_) | Kind::Input(_));
        let mut related: FxHashSet<Term> = above_loads(vec![root]).into_iter().filter(is_leaf).collect();
        for term in above_loads(exclusions.into()) {
            if !is_load(g, term) && g.args(term).iter().any(|arg| related.contains(arg)) {
                related.insert(term);
            }
        }
        let excluded = Vec::from_iter(exclusions.iter().copied().filter(|term| related.contains(term)));
        let terms = above_loads([&excluded[..], &[root]].concat());
        let edge = terms.iter().copied().filter(|&term| is_load(g, term)).collect();
        Self { terms, edge, required: vec![root], excluded }
    }

    /// What only one side computes, and `depth` more.
    pub fn of_difference(g: &Graph, root: Term, sides: &[Terms; 2], depth: Depth) -> Self {
        let is_hazard = sides.iter().any(Terms::is_empty);
        let levels = depth.levels + if is_hazard { LEVELS_OF_A_HAZARD + depth.levels } else { 0 };
        // The sides that use each term, and how far inside what they share it lies. Users come before their operands.
        let mut pending = BTreeMap::from([(root, (if is_hazard { BOTH_SIDES } else { 0 }, 0))]);
        for (side, terms) in (0..).zip(sides) {
            for &term in terms {
                pending.entry(term).or_insert((0, 0)).0 |= 1 << side;
            }
        }
        let mut edge = FxHashSet::default();
        let mut seen = 0;
        while let Some((term, (users, level))) = pending.pop_last() {
            seen += 1;
            // A diagram is followed to its tests, which the other side may use in another order.
            let is_diagram = g.kind(term) == Kind::Branch;
            let is_deep = users == BOTH_SIDES && level >= levels && !is_diagram;
            if !g.args(term).is_empty() && (is_deep || is_load(g, term) || seen > depth.most_terms) {
                edge.insert(term);
                continue;
            }
            let below = if users == BOTH_SIDES { level + u32::from(!is_diagram) } else { 0 };
            for &arg in g.args(term) {
                let entry = pending.entry(arg).or_insert((0, below));
                *entry = (entry.0 | users, entry.1.min(below));
            }
        }
        let terms = g.cone_until([root], |term| edge.contains(&term));
        Self { terms, edge, required: vec![root], excluded: Vec::new() }
    }
}
