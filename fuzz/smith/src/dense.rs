//! Short shaders of dense integer arithmetic, for a prover to judge a peephole optimiser on.
//!
//! Each is a few ops deep, reuses its operands, and draws its constants from the edges and from each other, since
//! that is what the patterns of such an optimiser match.

use std::fmt::Write;

use arbitrary::Unstructured;

use crate::choices::Choices;
use crate::{Features, Profile, Program};

/// `X` and `Y` are values, `K` is a constant, `D` a constant that can be divided by, and `N` a shift count.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "(X + Y)", "(X - Y)", "(X * Y)", "(X & Y)", "(X | Y)", "(X ^ Y)", "(-X)", "(~X)",
    "(X + K)", "(X - K)", "(K - X)", "(X * K)", "(X & K)", "(X | K)", "(X ^ K)", "(X / D)", "(X % D)",
    "(X + K)", "(K - X)", "(X * K)", "(X / D)", "(-X)", "(X << N)", "(X >> N)", "(X << Y)", "(X >> Y)", "(K >> X)",
    "(K / (X & 62 | 1))", "min(X, K)", "max(X, K)", "min(X, Y)", "clamp(X, 1, D)",
    "(X < Y ? X : K)", "(X == K ? Y : X)", "(X > K ? K : Y)", "T(X <= K)", "T(X != Y)", "T(X + K < K)",
    "T(S(X) >> N)", "T(U(X) >> N)", "T(S(X) / S(D))", "T(U(X) / U(D))", "T(S(X) < S(K))", "T(U(X) < U(K))",
];

/// The unsigned and the signed type of a width, and what a shader needs to use them.
const WIDTHS: &[(u32, [&str; 2], Features)] = &[
    (32, ["uint", "int"], Features::empty()),
    (32, ["uint", "int"], Features::empty()),
    (64, ["uint64_t", "int64_t"], Features::INT_64),
    (16, ["uint16_t", "int16_t"], Features::BITS_16),
];

const RESULTS: usize = 3;

struct Writer<'a, 'data> {
    choices: Choices<'a, 'data>,
    width: u32,
    types: [&'static str; 2],
    /// The one of `types` that the shader computes in.
    ty: &'static str,
    constants: Vec<u64>,
}

/// Generates a compute shader of one thread, which reads three numbers and writes a few.
pub fn generate_arithmetic(input: &mut Unstructured, profile: &Profile) -> Program {
    let mut choices = Choices::new(input);
    let allowed = Vec::from_iter(WIDTHS.iter().filter(|row| profile.features.contains(row.2)));
    let &(width, types, _) = choices.pick(&allowed);
    let ty = choices.pick(&types);
    let mut writer = Writer { choices, width, types, ty, constants: Vec::new() };
    let mut source = format!(
        "StructuredBuffer<{ty}> In : register(t0);\nRWStructuredBuffer<{ty}> Out : register(u1);\n\
         [numthreads(1, 1, 1)]\nvoid main() {{\n    {ty} a = In[0], b = In[1], c = In[2];\n"
    );
    for result in 0..RESULTS {
        writer.choices.open();
        let depth = writer.choices.between(2, 3);
        let _ = writeln!(source, "    Out[{result}] = {};", writer.value(depth));
    }
    let args = ["-T", "cs_6_2"].into_iter().chain((width == 16).then_some("-enable-16bit-types"));
    Program { source: source + "}\n", args: args.map(String::from).collect() }
}

impl Writer<'_, '_> {
    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.choices.pick(&["a", "a", "b", "b", "c"]).into();
        }
        let form = self.choices.pick(FORMS);
        let first = self.value(depth - 1);
        let other_depth = self.choices.between(0, depth - 1);
        let second = self.value(other_depth);
        let mut text = String::new();
        for symbol in form.chars() {
            match symbol {
                'X' => text += &first,
                'Y' => text += &second,
                'K' => text += &self.constant(|_, _| true),
                'D' => text += &self.constant(|bits, ones| bits != 0 && bits != ones),
                'N' => text += &self.choices.between(1, self.width - 1).to_string(),
                'T' => text += self.ty,
                'U' => text += self.types[0],
                'S' => text += self.types[1],
                other => text.push(other),
            }
        }
        // A narrow type would otherwise be promoted by its neighbours.
        if self.width == 16 { format!("{}({text})", self.ty) } else { text }
    }

    /// `suits` is given its bits, and those of -1.
    fn constant(&mut self, suits: fn(u64, u64) -> bool) -> String {
        let ones = u64::MAX >> (64 - self.width);
        let power = 1u64 << self.choices.below(self.width as usize);
        let small = self.choices.below(13) as u64;
        let earlier = self.choices.recent(&self.constants).unwrap_or(3);
        let fresh = [small, small, small.wrapping_neg(), power, power - 1, power + 1, ones / 2, ones / 2 + 1];
        let related = [earlier, !earlier, earlier.wrapping_neg(), earlier.wrapping_mul(2)];
        let bits = self.choices.pick(&[&fresh[..], &related].concat()) & ones;
        let bits = if suits(bits, ones) { bits } else { 7 };
        self.constants.push(bits);
        format!("{}({bits:#x}{})", self.ty, if self.width == 64 { "ull" } else { "u" })
    }
}
