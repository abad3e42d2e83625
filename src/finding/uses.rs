//! The language features that a shader's text uses.
//!
//! Where a compiler is judged as a whole, the IR changes all over, and says little about which bug it is. What a reduced
//! shader still needs of the language says more.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use wavecheck_ir::Module;

use crate::input::Shader;

/// Each feature and the text that shows it. Intrinsics and methods go by their own names.
const FEATURES: [(&str, &str); 38] = [
    ("matrix", r"[a-z0-9]\dx\d\b|\bmatrix\b"),
    ("one-column", r"[a-z0-9]\dx1\b"),
    ("raw-matrix", r"\.(Load|Store)<\w+\dx\d"),
    ("row-major", r"\brow_major\b"),
    ("64-bit", r"64_t|\bdouble|\b\d\w*ll\b"),
    ("16-bit", r"16_t|\bhalf|\bmin1\d"),
    ("bool", r"\bbool"),
    ("long-vector", r"\bvector<\w+, ?([5-9]|\d\d)"),
    ("cbuffer", r"\bcbuffer\b|\bConstantBuffer\b"),
    ("push-constant", r"\bvk::push_constant\b"),
    ("texture", r"Texture\w+|\b(RW)?Buffer<"),
    ("static", r"\bstatic\b"),
    ("groupshared", r"\bgroupshared\b"),
    ("struct", r"\b(struct|class)\b"),
    ("method", r"\b(struct|class)\b[^{};]*\{[^}]*\("),
    ("inheritance", r"\b(struct|class) \w+ ?: ?\w"),
    ("interface", r"\binterface\b"),
    ("template", r"\btemplate\b"),
    ("bit-field", r"\w : \d+;"),
    ("array", r"[\w>] \w+(\[\d+\])+( =|[;,)]| :)"),
    ("array-parameter", r"[(,] ?(\w+ )+\w+\[\d+\]"),
    ("inout", r"\binout\b"),
    ("inout-semantic", r"\binout \w+ \w+ ?:"),
    ("out", r"\bout\b"),
    ("precise", r"\bprecise\b"),
    ("precise-parameter", r"[(,] ?(\w+ )?precise\b"),
    ("precise-result", r"\bprecise [\w<>, ]+? \w+\([^=;{]*\) ?\{"),
    ("precise-static", r"\bstatic (const )?precise\b|\bprecise static\b"),
    ("swizzle-subscript", r"\.[xyzw]{2,4}\["),
    ("two-subscripts", r"\]\["),
    ("wave", r"\b(Wave|Quad)[A-Z]"),
    ("atomic", r"Interlocked"),
    ("loop", r"\b(for|while) ?\("),
    ("switch", r"\bswitch\b"),
    ("division", r"[/%]"),
    ("shift", r"<<|>>"),
    ("wide-constant-shift", r"(\b\d\w*|\d\w*\)) ?(<<|>>) ?\(*(-|1[6-9]|[2-9]\d|\d{3})"),
    ("attribute", r"\[(unroll|loop|flatten|branch)"),
];
/// Features that need the same name twice: what the first group matches must be a whole name in the second or, with no
/// second, in the rest of the statement. A group for that would take quadratic time on a long list of calls.
const REPEATS: [(&str, &str); 2] =
    [("self-assignment", r"([\w.]+) = ([\w.]+);"), ("self-argument", r"\b(\w+)(?:\[[^\]]*\]|\.\w+)*\(")];
/// No feature of the text: the finding is that a precise value has other bits. So much uses `precise` that a known bug
/// of that sort would otherwise hide most wrong values.
pub(super) const PRECISE_BITS: &str = "precise-bits";

/// No feature of the text either: DXC was given `-spirv`.
pub(crate) const SPIRV: &str = "spirv";

/// Begins the name of a spelling that the shader's SPIR-V was written in.
pub(crate) const SPELLING: &str = "spelling-";

/// What stands before a bracket in nearly every shader, and so tells nothing.
const COMMON: &str =
    r"^(register|numthreads|outputtopology|if|for|while|switch|return|unroll|(u?int|float|bool|half|double|min1\d).*)$";

struct Patterns {
    features: Vec<(&'static str, Regex)>,
    comment: Regex,
    /// A name before a bracket, with any word that stands before it.
    call: Regex,
    common: Regex,
    repeats: [(&'static str, Regex); 2],
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let regex = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
    Patterns {
        features: FEATURES.into_iter().map(|(name, pattern)| (name, regex(pattern))).collect(),
        comment: regex(r"//.*|(?s:/\*.*?\*/)"),
        call: regex(r"(?:\b(\w+>?)\s+)?(?:\w+::)?\b([A-Za-z_]\w*)(?:<\w+>)?\("),
        common: regex(COMMON),
        repeats: REPEATS.map(|(name, pattern)| (name, regex(pattern))),
    }
});

impl Patterns {
    fn intrinsics(&self, code: &str) -> BTreeSet<String> {
        let (mut called, mut declared) = (BTreeSet::new(), BTreeSet::new());
        for found in self.call.captures_iter(code) {
            let has_type = found.get(1).is_some_and(|word| !["return", "else"].contains(&word.as_str()));
            if has_type { &mut declared } else { &mut called }.insert(found[2].to_owned());
        }
        called.difference(&declared).filter(|name| !self.common.is_match(name)).cloned().collect()
    }

    fn has_repeat(&self, pattern: &Regex, code: &str) -> bool {
        // A name before a bracket is a function's.
        let is_repeat = |found: Captures| {
            let rest = || code[found.get(0).map_or(0, |all| all.end())..].split(';').next().unwrap_or_default();
            let words = || found.get(2).map_or_else(rest, |second| second.as_str()).split([')', ',', ' ', '[']);
            !self.common.is_match(&found[1]) && words().any(|word| word.rsplit('(').next() == Some(&found[1]))
        };
        let after = |found: &Captures| pattern.captures_at(code, found.get(1)?.end());
        std::iter::successors(pattern.captures(code), after).any(is_repeat)
    }

    fn shows(&self, code: &str, name: &str) -> bool {
        let is_it = |row: &&(&str, Regex)| row.0 == name;
        match (self.features.iter().find(is_it), self.repeats.iter().find(is_it)) {
            (Some((_, pattern)), _) => pattern.is_match(code),
            (_, Some((_, pattern))) => self.has_repeat(pattern, code),
            _ => {
                let lines = code.split_inclusive('\n').filter(|line| line.contains(name));
                self.intrinsics(&String::from_iter(lines)).contains(name)
            }
        }
    }
}

pub(crate) fn of(source: &str) -> BTreeSet<String> {
    let code = PATTERNS.comment.replace_all(source, "");
    let named = FEATURES.iter().chain(&REPEATS).map(|row| row.0).filter(|name| PATTERNS.shows(&code, name));
    PATTERNS.intrinsics(&code).into_iter().chain(named.map(Into::into)).collect()
}

/// Whether generated HLSL, which has no comments, uses all of some set. It looks for no more than it must, since
/// [`of`] takes longer than a check.
pub(crate) fn has_one_of<'a>(code: &str, sets: impl IntoIterator<Item = &'a BTreeSet<String>>) -> bool {
    let mut answers = HashMap::new();
    sets.into_iter().any(|set| {
        let mut names = Vec::from_iter(set);
        names.sort_by_key(|name| (!answers.contains_key(name), !is_intrinsic(name)));
        names.into_iter().all(|name| *answers.entry(name).or_insert_with(|| PATTERNS.shows(code, name)))
    })
}

/// What generated HLSL uses, or the ops of a generated module.
pub(crate) fn of_program(shader: &Shader) -> BTreeSet<String> {
    let ops = |module: Module| {
        let functions = module.functions.values();
        functions.flat_map(|code| code.all_insts().into_iter().map(|inst| code[inst].op.info().name.into())).collect()
    };
    shader.text().map_or_else(|| shader.load().map(ops).unwrap_or_default(), of)
}

pub(super) fn is_intrinsic(name: &str) -> bool {
    ![PRECISE_BITS, SPIRV].contains(&name) && FEATURES.iter().chain(&REPEATS).all(|row| row.0 != name)
}

/// Whether two reduced shaders use the same, but for some features that came along with the same intrinsics.
pub(super) fn are_alike(a: &BTreeSet<String>, b: &BTreeSet<String>) -> bool {
    const INCIDENTAL: usize = 2;
    let (fewer, more) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let has_intrinsic = fewer.iter().any(|name| is_intrinsic(name));
    a == b || has_intrinsic && fewer.is_subset(more) && more.len() - fewer.len() <= INCIDENTAL
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_telling_features_are_kept() {
        let cases: [(&str, &[&str]); 5] = [
            (
                "cbuffer C : register(b0) { uint64_t2x3 m; } RWStructuredBuffer<float> Out; float f12() { return 1; }
                 [numthreads(1, 1, 1)] void main() { if (m[0].x) Out[0] = frexp(float2(f12(), 1), v3); }",
                &["64-bit", "cbuffer", "frexp", "matrix"],
            ),
            ("void main() { h = min(min(a, 1), v[0](1, v)); }", &["min", "self-argument"]),
            ("void main() { h = min(min(a, 1), v.f(uint((uint)1), w)); }", &["f", "min"]),
            ("// A static struct.\nuint main() { return msad4(0x1, exp2(a)); }", &["exp2", "msad4"]),
            (
                "void keep(precise float x, int y[2]) { y = y; Data.Load<int>(0); }",
                &["Load", "array", "array-parameter", "precise", "precise-parameter", "self-assignment"],
            ),
        ];
        for (source, uses) in cases {
            let mut set = super::of(source);
            assert_eq!(Vec::from_iter(&set), uses);
            assert!(super::has_one_of(source, [&set]));
            set.insert("main".into());
            assert!(!super::has_one_of(source, [&set]));
        }
    }
}
