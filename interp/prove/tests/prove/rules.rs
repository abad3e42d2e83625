//! Proves our folding rules, each on small shaders at every width. The prover's own algebra is off, so that it is the
//! solver that proves them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use wavecheck_ir::{Module, Op, Scalar};
use wavecheck_passes::Context;
use wavecheck_prove::{Algebra, Answer};

use super::{Program, Setting, prove, solver};

const INTEGERS: &[Scalar] = &[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
const FLOATS: &[Scalar] = &[Scalar::F16, Scalar::F32, Scalar::F64];

/// Each rule, and expressions that it rewrites. `a|b` stands for each in turn, and `@` for the last op so chosen.
/// `x` and `y` are inputs, and `p` is a boolean one. `min`, `max` and `top` are the least and the greatest signed
/// numbers, and the greatest shift. An op may name the type of its result.
#[rustfmt::skip]
const INTEGER_RULES: &[(&str, &[&str])] = &[
    ("integer/special_constant", &[
        "(iadd|isub|or|xor|shl|lshr|ashr|umax|imul|and|umin x 0)", "(imul|sdiv|udiv|srem|urem x 1)",
        "(and|umin|or|umax|xor|imul x -1)", "(and|or|xor p true|false)",
    ]),
    ("integer/same_operands", &["(isub|and|or|xor|smin|smax|umin|umax|ieq|ine|slt|sle|ult|ule x x)", "(and|or|xor|ieq|ine p p)"]),
    ("integer/merge_constants", &["(iadd|imul|and|or|xor|smin|smax|umin|umax (@ x -3) 5|max)"]),
    ("integer/subtract", &["(isub 0 x)", "(isub x 7|min)", "(isub x (ineg y))", "(isub (iadd x y) x|y)"]),
    ("integer/add", &["(iadd (isub x y) y)", "(iadd y (isub x y))"]),
    ("integer/involution", &["(ineg|not (@ x))", "(not (not p))"]),
    ("integer/negate_quotient", &["(ineg (sdiv x 2|7|-4|max|-1))"]),
    ("integer/undo_division", &["(imul (sdiv|udiv (shl x 2) 4) 4)", "(imul (sdiv|udiv (and x min) min) min)"]),
    ("integer/undo_shift", &["(shl (lshr|ashr x 3) 3)", "(shl (lshr|ashr x top) top)"]),
    ("integer/power_of_two", &["(imul|udiv|urem x 8|min)"]),
    ("integer/merge_shifts", &["(shl|lshr|ashr (@ x 1) 2|top)"]),
    ("integer/unmask_count", &["(shl|lshr|ashr x (and (lshr y top) top))", "(shl|lshr|ashr x (and (urem y 7) top))"]),
    ("integer/redundant_mask", &[
        "(and (shl x 4) 15|-16)", "(and (lshr x top) 1|2)", "(and (umin|urem x 6) 7|8)",
        "(and (or|xor (and x 3) (and y 9)) 11|4)", "(and (select p 1 4) 5|2)",
    ]),
    ("integer/invert_comparison", &["(not (ieq|ine|slt|sle|ult|ule x y))"]),
    ("integer/compare_boolean", &["(ieq|ine (zext:T p) 0|1|2)", "(ieq|ine (select p 3 5) 3|5)", "(ieq|ine p true|false)"]),
    ("integer/compare_range", &["(ult|ule (and x 7) 8)", "(ule (and x 7) 7)", "(ult 7 (and x 7))", "(ult x 0)", "(ule 0 x)"]),
    ("composite/copy", &["(copy x)"]),
    ("composite/select", &["(select true|false x y)", "(select p x x|undef)", "(select p undef x)", "(select (not p) x y)", "(select p true false)", "(select p false true)"]),
    ("composite/bitcast", &["(bitcast:T x)"]),
    ("composite/constant_index", &["(extract_dynamic:T (construct:Tx2 x y) #0|#1)"]),
];

/// Each is reached only if the second, which would get there first, is switched off.
const SHADOWED: &[(&str, &str)] =
    &[("integer/unmask_count", "integer/redundant_mask"), ("integer/undo_division", "integer/power_of_two")];

/// These only move whole scalars, so neither width nor arithmetic enters. The corpus tests them.
const MOVES: &[&str] = &["composite/extract", "composite/rebuild_aggregate", "composite/gather"];

/// These hold only over the reals, and must leave precise code alone.
#[rustfmt::skip]
const FAST_RULES: &[(&str, &[&str])] = &[
    ("float/special_constant", &["(fadd|fsub|fmul x 0.0)", "(fmul|fdiv x 1.0|-1.0)"]),
    ("float/same_operands", &["(fsub|fmin|fmax x x)"]),
    ("float/merge_constants", &["(fadd|fmul (@ x 3.0) 0.5)"]),
    ("float/reciprocal", &["(fdiv x 3.0)"]),
    ("float/absorb_negation", &["(fadd|fsub x (fneg y))"]),
    ("float/trivial_mad", &["(mad x 1.0 y)", "(mad x y 0.0)"]),
    ("float/double_negation", &["(fneg (fneg x))"]),
    ("float/idempotent", &["(fabs|saturate|floor|ceil|ftrunc|round (@ x))"]),
    ("float/widen_and_narrow", &["(fconvert:f16 (fconvert:f64 (fconvert:f16 (utof:f32 #3))))", "(fconvert:f32 (fconvert:f64 (utof:f32 (zext:i32 p))))"]),
];

/// A shader that stores some expressions, each of inputs of its own.
struct Shader {
    scalar: Scalar,
    /// What every float op is marked with.
    mark: &'static str,
    text: String,
    values: usize,
    results: usize,
}

fn name(scalar: Scalar) -> &'static str {
    scalar.into()
}

/// Every way to choose among a pattern's alternatives.
fn expand(pattern: &str) -> Vec<Vec<String>> {
    let spaced = pattern.replace('(', "( ").replace(')', " )");
    spaced.split_whitespace().fold(vec![Vec::new()], |all, word| {
        let longer = |words: &Vec<String>, choice: &str| {
            let choice = if choice == "@" { words[1].clone() } else { choice.into() };
            [&words[..], &[choice]].concat()
        };
        all.iter().flat_map(|words| word.split('|').map(|choice| longer(words, choice))).collect()
    })
}

impl Shader {
    fn new(scalar: Scalar, mark: &'static str) -> Self {
        Self { scalar, mark, text: String::new(), values: 0, results: 0 }
    }

    /// Gives the new value, with its type.
    fn emit(&mut self, ty: &str, code: &str) -> (String, String) {
        self.values += 1;
        writeln!(self.text, "  %v{}: {ty} = {code}", self.values).unwrap();
        (format!("%v{}", self.values), ty.into())
    }

    fn pointer(&mut self, buffer: &str, slot: usize, ty: &str) -> String {
        self.emit(&format!("ptr<buffer, {ty}>"), &format!("buffer_ptr %{buffer}, i32 {slot}, i32 0")).0
    }

    fn input(&mut self, slot: usize, scalar: Scalar) -> (String, String) {
        let word =
            if matches!(scalar.bits(), 1 | 64) { name(Scalar::int(scalar.bits()).unwrap_or(scalar)) } else { "i32" };
        let pointer = self.pointer("in", 3 * self.results + slot, word);
        let mut value = self.emit(word, &format!("load {pointer}"));
        if let Some(narrow) = Scalar::int(scalar.bits()).filter(|narrow| narrow.bits() < 32) {
            value = self.emit(name(narrow), &format!("trunc {}", value.0));
        }
        if scalar.is_float() { self.emit(name(scalar), &format!("bitcast {}", value.0)) } else { value }
    }

    fn expression(
        &mut self,
        words: &mut std::slice::Iter<String>,
        inputs: &[(String, String); 3],
    ) -> Option<(String, String)> {
        let own = name(self.scalar);
        let constant = |ty: &str, text: String| Some((format!("{ty} {text}"), ty.into()));
        match words.next()?.as_str() {
            ")" => None,
            "(" => {
                let word = words.next()?.clone();
                let args = Vec::from_iter(std::iter::from_fn(|| self.expression(words, inputs)));
                let (op, ty) = word.split_once(':').unwrap_or((&word, &args[args.len() - 1].1));
                let info = Op::from_name(op).unwrap().info();
                let ty = match info.signature {
                    wavecheck_ir::Signature::Map(_, _, wavecheck_ir::MapResult::Is(scalar)) => name(scalar).into(),
                    _ => ty.replace('T', own),
                };
                let mark = if info.props.contains(wavecheck_ir::Props::FLOAT_MATH) { self.mark } else { "" };
                let args = Vec::from_iter(args.iter().map(|arg| arg.0.clone())).join(", ");
                Some(self.emit(&ty, &format!("{op} {args} {mark}")))
            }
            "x" => Some(inputs[0].clone()),
            "y" => Some(inputs[1].clone()),
            "p" => Some(inputs[2].clone()),
            truth @ ("true" | "false") => constant("bool", truth.into()),
            "min" => constant(own, self.scalar.signed(1 << (self.scalar.bits() - 1)).to_string()),
            "max" => constant(own, (self.scalar.mask() >> 1).to_string()),
            "top" => constant(own, (self.scalar.bits() - 1).to_string()),
            other => other
                .strip_prefix('#')
                .map_or_else(|| constant(own, other.into()), |index| constant("i32", index.into())),
        }
    }

    fn add(&mut self, words: &[String]) {
        let inputs = [self.input(0, self.scalar), self.input(1, self.scalar), self.input(2, Scalar::Bool)];
        let (mut value, ty) = self.expression(&mut words.iter(), &inputs).unwrap();
        let scalar: Scalar = ty.parse().unwrap();
        let stored = if scalar.bits() < 32 { "i32" } else { &ty };
        if scalar == Scalar::F16 {
            value = self.emit("i16", &format!("bitcast {value}")).0;
        }
        if scalar.bits() < 32 {
            value = self.emit("i32", &format!("zext {value}")).0;
        }
        let pointer = self.pointer("out", self.results, stored);
        writeln!(self.text, "  store {pointer}, {value}").unwrap();
        self.results += 1;
    }

    fn of(scalar: Scalar, mark: &'static str, expressions: &[Vec<String>]) -> Module {
        let mut shader = Self::new(scalar, mark);
        expressions.iter().for_each(|words| shader.add(words));
        let [input, output] =
            ["read", "read_write"].map(|access| format!("handle<structured, {access}, i64, stride 8>"));
        let text = format!(
            "wir 1\nentry @main stage=compute threads=(1, 1, 1)\nresource @In: {input} register=(t, 0, 0)\n\
             resource @Out: {output} register=(u, 0, 0)\nfunc @main() {{\n  %in: {input} = handle @In i32 0\n  \
             %out: {output} = handle @Out i32 0\n{}  return\n}}\n",
            shader.text
        );
        let module = wavecheck_ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        wavecheck_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
        module
    }
}

/// The folded module, and the rules that fired.
fn folded(module: &Module, disabled_rule: Option<&'static str>) -> (Module, Vec<&'static str>) {
    let mut after = module.clone();
    let context = Context { disabled_rule, ..Context::default() };
    wavecheck_passes::find("fold").unwrap().run(&mut after, &context).unwrap();
    (after, context.rules_fired.take())
}

fn assert_proved(before: &Module, after: &Module, solver: &Program, what: &str) {
    let start = std::time::Instant::now();
    let answer = prove(before, after, solver, Setting { algebra: Algebra::Literal, ..Setting::default() });
    println!("{what}: {:.1} s", start.elapsed().as_secs_f64());
    assert_eq!(answer, Answer::Proved, "{what}");
}

fn prove_rule(rule: &str, scalar: Scalar, expressions: &[Vec<String>], solver: &Program) {
    let disabled = SHADOWED.iter().find(|row| row.0 == rule).map(|row| row.1);
    for words in expressions {
        let (_, fired) = folded(&Shader::of(scalar, "", std::slice::from_ref(words)), disabled);
        assert!(fired.contains(&rule), "{rule} leaves {} at {scalar:?}; {fired:?} fired", words.join(" "));
    }
    let before = Shader::of(scalar, "", expressions);
    assert_proved(&before, &folded(&before, disabled).0, solver, &format!("{rule} at {scalar:?}"));
}

#[test]
fn every_rule_is_listed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../compiler/passes/src/fold");
    let mut declared = BTreeSet::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap_or_default();
        let Some((_, table)) = source.split_once("\nrules! {\n") else { continue };
        let (family, rows) = table.split_once('}').unwrap().0.split_once(',').unwrap();
        let names = rows.split(';').filter_map(|row| row.split_once(':'));
        declared.extend(names.map(|(rule, _)| format!("{}/{}", family.trim().trim_matches('"'), rule.trim())));
    }
    let rows = INTEGER_RULES.iter().chain(FAST_RULES).map(|row| row.0);
    let listed =
        BTreeSet::from_iter(rows.chain(MOVES.iter().copied()).chain(["integer/merge_casts"]).map(String::from));
    assert_eq!(declared, listed);
}

#[test]
fn integer_rules_hold_at_every_width() {
    let Some(solver) = solver() else { return };
    for (rule, patterns) in INTEGER_RULES {
        let expressions = Vec::from_iter(patterns.iter().flat_map(|pattern| expand(pattern)));
        INTEGERS.iter().for_each(|&scalar| prove_rule(rule, scalar, &expressions, &solver));
    }
}

#[test]
fn casts_merge_between_all_widths() {
    let Some(solver) = solver() else { return };
    let casts = |from: Scalar, to: Scalar| if from.bits() > to.bits() { &["trunc"][..] } else { &["zext", "sext"] };
    for &from in INTEGERS {
        let mut expressions = Vec::new();
        for (&middle, &to) in INTEGERS.iter().flat_map(|middle| INTEGERS.iter().map(move |to| (middle, to))) {
            let pairs = casts(from, middle)
                .iter()
                .flat_map(|inner| casts(middle, to).iter().map(move |outer| (*inner, *outer)));
            let merges = |pair: &(&str, &str)| !matches!(pair, ("trunc", "zext" | "sext") | ("sext", "zext"));
            for (inner, outer) in pairs.filter(merges).filter(|_| middle != from && middle != to) {
                expressions.extend(expand(&format!("({outer}:{} ({inner}:{} x))", name(to), name(middle))));
            }
        }
        prove_rule("integer/merge_casts", from, &expressions, &solver);
    }
}

#[test]
fn fast_rules_leave_precise_code_alone() {
    for ((rule, patterns), &scalar) in FAST_RULES.iter().flat_map(|row| FLOATS.iter().map(move |scalar| (row, scalar)))
    {
        let expressions = Vec::from_iter(patterns.iter().flat_map(|pattern| expand(pattern)));
        assert!(folded(&Shader::of(scalar, "", &expressions), None).1.contains(rule), "{rule} at {scalar:?}");
        let (_, fired) = folded(&Shader::of(scalar, "!precise", &expressions), None);
        assert!(fired.iter().all(|rule| !rule.starts_with("float/")), "{fired:?} at {scalar:?}");
    }
}

/// `before` computes each op from inputs that it has tested to be the constants, so the solver's own arithmetic is
/// held against the folder's. That also tests how each op is put to the solver.
#[test]
fn constants_fold_as_the_solver_computes() {
    let Some(solver) = solver() else { return };
    let binary =
        "iadd|isub|imul|sdiv|udiv|srem|urem|smin|smax|umin|umax|smul_high|umul_high|and|or|xor|slt|sle|ult|ule";
    let unary = "ineg|iabs|not|count_bits|reverse_bits|first_bit_low|first_bit_high|first_bit_high_signed";
    let integers = [(binary, "-102", "11"), ("shl|lshr|ashr", "-102", "5"), (unary, "-104", "")];
    let floats = [
        ("fadd|fsub|fmul|fmin|fmax|flt|fle|feq|fne", "-2.7", "1.1"),
        ("floor|ceil|ftrunc|round|fneg|fabs|saturate|ftos:i32|is_finite|is_normal", "-2.5", ""),
    ];
    for (scalars, rows) in [(INTEGERS, &integers[..]), (FLOATS, &floats)] {
        for &scalar in scalars {
            let equal = if scalar.is_float() { "feq" } else { "ieq" };
            let (mut pinned, mut constant) = (Vec::new(), Vec::new());
            for (op, a, b) in rows.iter().flat_map(|&(ops, a, b)| ops.split('|').map(move |op| (op, a, b))) {
                let (y, test) = match b {
                    "" => ("", format!("({equal} x {a})")),
                    _ => ("y", format!("(and ({equal} x {a}) ({equal} y {b}))")),
                };
                pinned.extend(expand(&format!("(select {test} ({op} x {y}) ({op} {a} {b}))")));
                constant.extend(expand(&format!("({op} {a} {b})")));
            }
            let (after, fired) = folded(&Shader::of(scalar, "!precise", &constant), None);
            assert!(fired.contains(&"constant"));
            assert_proved(
                &Shader::of(scalar, "!precise", &pinned),
                &after,
                &solver,
                &format!("constants at {scalar:?}"),
            );
        }
    }
}
