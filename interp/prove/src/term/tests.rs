//! Holds the normal forms and the ranges to plain arithmetic.

use fastrand::Rng;

use super::*;

const POINTS: usize = 24;
const WIDTHS: [u32; 4] = [8, 16, 32, 64];

#[rustfmt::skip]
const BINARY: &[Kind] = &[
    Kind::Add, Kind::Add, Kind::Mul, Kind::And, Kind::And, Kind::Or, Kind::Xor, Kind::UMin, Kind::UMax, Kind::SMin,
    Kind::SMax, Kind::Shl, Kind::LShr, Kind::AShr, Kind::UDiv, Kind::URem, Kind::SDiv, Kind::SRem, Kind::UMulHigh,
    Kind::SMulHigh, Kind::Eq, Kind::Eq, Kind::ULt, Kind::SLt,
];

/// A term, and what the ops that made it give at each point.
type Sample = (Term, [u64; POINTS]);

fn number(rng: &mut Rng, width: u32) -> u64 {
    let power = 1u64 << rng.u32(..width);
    let near = [rng.u64(..5), rng.u64(..40), power, power - 1, power.wrapping_neg(), !rng.u64(..3), rng.u64(..)];
    near[rng.usize(..near.len())] & mask(width)
}

fn pick(graph: &mut Graph, rng: &mut Rng, pool: &[Sample], width: u32) -> Sample {
    let fitting = Vec::from_iter(pool.iter().filter(|sample| graph.width(sample.0) == width));
    if fitting.is_empty() || width > 1 && rng.u32(..3) == 0 {
        let bits = number(rng, width);
        return (graph.constant(width, bits), [bits; POINTS]);
    }
    *fitting[rng.usize(..fitting.len()).max(rng.usize(..fitting.len()))]
}

fn grow(graph: &mut Graph, rng: &mut Rng, pool: &[Sample], width: u32) -> Sample {
    let other = WIDTHS[rng.usize(..WIDTHS.len())];
    let (kind, to, from) = match rng.u32(..16) {
        0 | 1 => (Kind::Branch, width, vec![1, width, width]),
        2 => (Kind::Branch, 1, vec![1, 1, 1]),
        3 => (Kind::Scale(number(rng, width)), width, vec![width]),
        4 if other < width => (Kind::Trunc, other, vec![width]),
        4 | 5 if other < width => ([Kind::ZExt, Kind::SExt][rng.usize(..2)], width, vec![other]),
        4 | 5 if other > width => ([Kind::ZExt, Kind::SExt][rng.usize(..2)], other, vec![width]),
        6 if other > width => (Kind::Trunc, width, vec![other]),
        7 if other == width => (Kind::CountBits, width, vec![width]),
        _ => match BINARY[rng.usize(..BINARY.len())] {
            test @ (Kind::Eq | Kind::ULt | Kind::SLt) => (test, 1, vec![width; 2]),
            kind => (kind, width, vec![width; 2]),
        },
    };
    let operands = Vec::from_iter(from.iter().map(|&width| pick(graph, rng, pool, width)));
    let at = |point: usize| Vec::from_iter(operands.iter().map(|operand| operand.1[point]));
    let term = graph.make(kind, to, &Vec::from_iter(operands.iter().map(|operand| operand.0)));
    (term, std::array::from_fn(|point| compute(kind, to, from[0], &at(point))))
}

#[test]
fn a_normal_form_computes_what_it_was_made_from() {
    for seed in 0..6000 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = Graph::new(Algebra::Normalised);
        let width = WIDTHS[rng.usize(..WIDTHS.len())];
        let mut pool: Vec<Sample> = Vec::new();
        for id in 0..2 {
            pool.push((graph.input(Input::SpecConstant(id), width), std::array::from_fn(|_| number(&mut rng, width))));
        }
        let mut values: FxHashMap<Term, [u64; POINTS]> = pool.iter().copied().collect();
        for _ in 0..40 {
            let sample = grow(&mut graph, &mut rng, &pool, width);
            pool.push(sample);
        }
        let known = pick(&mut graph, &mut rng, &pool, 1);
        let test = pick(&mut graph, &mut rng, &pool, 1);
        let restricted = graph.given(test.0, known.0);
        for term in graph.cone(pool.iter().map(|sample| sample.0).chain([restricted, known.0, test.0])) {
            let Node { kind, width, args } = graph.node(term);
            let from = args.first().map_or(0, |&arg| graph.width(arg));
            let at =
                |point: usize| compute(*kind, *width, from, &Vec::from_iter(args.iter().map(|arg| values[arg][point])));
            let computed = values.get(&term).copied().unwrap_or_else(|| std::array::from_fn(at));
            let Range { least, most, bits } = graph.range(term);
            let fits = |value: &u64| (least..=most).contains(value) && value & !bits == 0;
            assert!(computed.iter().all(fits), "seed {seed}: {:?} leaves its range", graph.node(term));
            values.insert(term, computed);
        }
        for (term, expected) in &pool {
            assert_eq!(values[term], *expected, "seed {seed}: {:?}", graph.node(*term));
        }
        let agrees = |point: usize| known.1[point] == 0 || values[&restricted][point] == test.1[point];
        assert!((0..POINTS).all(agrees), "seed {seed}");
    }
}

#[test]
fn two_shapes_of_one_choice_are_one_term() {
    let mut graph = Graph::new(Algebra::Normalised);
    let [p, q] = [0, 1].map(|id| graph.input(Input::Helper(id), 1));
    let [x, y] = [0, 1].map(|id| graph.input(Input::SpecConstant(id), 32));
    let inner = graph.ite(q, x, y);
    let nested = graph.ite(p, inner, y);
    let both = graph.and(q, p);
    let fails = graph.not(both);
    assert_eq!(graph.ite(fails, y, x), nested);
}
