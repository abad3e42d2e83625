//! Each op alone, on every pair of edge values of every type: the two engines must give the same bits.

use std::fmt::Write;

use strum::VariantArray;
use wavecheck_interp::engine::{self, Ending};
use wavecheck_interp::wasm::{Program, Settings, Tier};
use wavecheck_ir::{ImmKind, MapResult, Op, Reduction, Scalar, Signature, parse, verify};

use super::{RESOURCES, inputs};

/// Each thread has three operands, and each result a slot, of this many bytes.
const SLOT: usize = 8;
const GROUP: usize = 64;

fn edges(scalar: Scalar) -> Vec<u64> {
    let (all, bits) = (scalar.mask(), u64::from(scalar.bits()));
    let sign = all / 2 + 1;
    if !scalar.is_float() {
        // Some are ties, or nearly, when converted to a float.
        let ties = [2049, 65519, 65520, (1 << 24) + 1, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1, 0x7c01, 0x8000_0000];
        let small = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, sign - 1, sign + 1, 0x00ff_7f01, 0x9e37_79b9_7f4a_7c15];
        let values = small.into_iter().chain(ties);
        return values.flat_map(|value| [value & all, value.wrapping_neg() & all]).chain([sign]).collect();
    }
    let (infinity, one) = (scalar.float_bits(f64::INFINITY), scalar.float_bits(1.0));
    let least_normal = infinity & infinity.wrapping_neg();
    let patterns = [0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity, all >> 1];
    let powers = [-25, -14, 7, 15, 31, 32, 63, 64].map(|exponent| 2f64.powi(exponent));
    let values = [0.1, 0.5, 1.5, 2.5, 3.0, 255.9, 2049.0, 65519.9, 65520.0, 1.000_488_281_26, 1e-40, 1.175_494_33e-38];
    let sizes = patterns.into_iter().chain(powers.into_iter().chain(values).map(|value| scalar.float_bits(value)));
    sizes.flat_map(|size| [size, size | sign]).collect()
}

/// An instruction on `%a`, `%b` and `%c`, without its results, and their types.
type Candidate = (String, Vec<Scalar>);

/// Some are not valid.
fn candidates(op: Op, scalar: Scalar) -> Vec<Candidate> {
    let (info, name) = (op.info(), op.info().name);
    let (operands, results) = match (op, info.signature) {
        (Op::Modf, _) => return vec![(format!("{name} %a"), vec![scalar, scalar])],
        (Op::Frexp, _) => return vec![(format!("{name} %a"), vec![scalar, Scalar::I32])],
        (Op::Bitcast, _) => ("%a".into(), Scalar::VARIANTS.to_vec()),
        (Op::WaveReadLane | Op::QuadReadLane, _) => ("%a, %lane".into(), vec![scalar]),
        (Op::WaveMultiPrefix, _) => ("%a, %equals".into(), vec![scalar]),
        (_, Signature::Map(arity, class, result)) if class.admits(scalar) => {
            let results = match result {
                MapResult::Same => vec![scalar],
                MapResult::Is(result) => vec![result],
                MapResult::Chosen(_) => Scalar::VARIANTS.to_vec(),
            };
            (["%a", "%b", "%c"][..arity].join(", "), results)
        }
        _ => return Vec::new(),
    };
    let immediates: Vec<&str> = match info.imm {
        ImmKind::Reduction => Reduction::VARIANTS.iter().map(<&str>::from).collect(),
        ImmKind::Index => vec!["(1)", "(2)", "(3)"],
        _ => vec![""],
    };
    let with =
        |result| immediates.iter().map(|imm| (format!("{name} {imm} {operands}"), vec![result])).collect::<Vec<_>>();
    results.into_iter().flat_map(with).collect()
}

/// Result `r` of thread `t` goes to slot `r * threads + t`.
fn text(scalar: Scalar, denorm: &str, candidates: &[Candidate], threads: usize) -> String {
    let ty = <&str>::from(scalar);
    let mut text = format!(
        "wir 1\ntarget denorm={denorm}\nentry @main stage=compute threads=({GROUP}, 1, 1)\n{RESOURCES}func @main() {{
        %id: i32x3 = dispatch_thread_id
        %thread: i32 = extract (0) %id
        %slot: i32 = imul %thread, i32 {SLOT}
        %lane: i32 = urem %thread, i32 5
        %equals: i32x4 = wave_match %lane
        %in: handle<raw, read> = handle @In i32 0
        %out: handle<raw, read_write> = handle @Out i32 0\n"
    );
    let pointer = |text: &mut String, name: &str, ty: &str, buffer: &str, column: usize| {
        writeln!(text, "%{name}_offset: i32 = iadd %slot, i32 {}", column * threads * SLOT).unwrap();
        writeln!(text, "%{name}_at: ptr<buffer, {ty}> = buffer_ptr {buffer}, i32 0, %{name}_offset").unwrap();
    };
    for (column, name) in ["a", "b", "c"].into_iter().enumerate() {
        pointer(&mut text, name, ty, "%in", column);
        writeln!(text, "%{name}: {ty} = load %{name}_at").unwrap();
    }
    let mut columns = 0..;
    for (instruction, results) in candidates {
        let results: Vec<(&str, usize)> = results.iter().map(<&str>::from).zip(&mut columns).collect();
        let names: Vec<String> = results.iter().map(|(ty, column)| format!("%r{column}: {ty}")).collect();
        writeln!(text, "{} = {instruction}", names.join(", ")).unwrap();
        for (ty, column) in results {
            pointer(&mut text, &format!("r{column}"), ty, "%out", column);
            writeln!(text, "store %r{column}_at, %r{column}").unwrap();
        }
    }
    text + "return\n}\n"
}

fn slots(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

/// Gives the first disagreement for each instruction.
fn disagreements(scalar: Scalar, denorm: &str, tier: Tier, wave_size: u32) -> Vec<String> {
    let is_valid = |candidate: &Candidate| {
        parse(&text(scalar, denorm, std::slice::from_ref(candidate), 1)).is_ok_and(|module| verify(&module).is_ok())
    };
    let candidates: Vec<Candidate> = Op::ALL.iter().flat_map(|&op| candidates(op, scalar)).filter(is_valid).collect();
    assert!(candidates.len() > 30, "only {} ops take {scalar:?}", candidates.len());
    let columns: Vec<(&str, Scalar)> =
        candidates.iter().flat_map(|(name, results)| results.iter().map(move |&result| (&**name, result))).collect();

    let edges = edges(scalar);
    let threads = edges.len().pow(2).next_multiple_of(GROUP);
    let operands = |thread: usize| [thread, thread / edges.len(), thread / 7].map(|index| edges[index % edges.len()]);
    let given = (0..3).flat_map(|column| (0..threads).flat_map(move |thread| operands(thread)[column].to_le_bytes()));
    let inputs = inputs(given.collect(), columns.len() * threads * SLOT, (threads / GROUP) as u32);

    let module = parse(&text(scalar, denorm, &candidates, threads)).unwrap();
    let expected = engine::Program::new(&module).unwrap().run(&inputs, &engine::Settings::new(wave_size));
    let actual =
        Program::new(&module).unwrap().run(&inputs, &Settings { tier: Some(tier), ..Settings::new(wave_size) });
    assert_eq!((&expected.ending, &actual.ending), (&Ending::Finished, &Ending::Finished));
    let pairs: Vec<(u64, u64)> = slots(expected.memories[1].bytes()).zip(slots(actual.memories[1].bytes())).collect();
    let first = |(&(name, result), pairs): (&(&str, Scalar), &[(u64, u64)])| {
        let is_nan = |bits| result.is_float() && result.float_value(bits).is_nan();
        let thread = pairs.iter().position(|&(a, b)| a != b && !(is_nan(a) && is_nan(b)))?;
        Some(format!("{name} to {result:?} of {scalar:?} {:x?}, {denorm}: {:x?}", operands(thread), pairs[thread]))
    };
    columns.iter().zip(pairs.chunks(threads)).filter_map(first).collect()
}

#[test]
fn the_engines_agree_on_edge_values() {
    let mut found = Vec::new();
    for &scalar in Scalar::VARIANTS {
        found.extend(disagreements(scalar, "any", Tier::Baseline, 4));
    }
    for scalar in [Scalar::I32, Scalar::F32, Scalar::F64] {
        found.extend(disagreements(scalar, "preserve", Tier::Optimised, 64));
    }
    assert!(found.is_empty(), "the interpreter's bits, then the wasm engine's:\n{}", found.join("\n"));
}
