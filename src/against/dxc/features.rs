//! The language features that a shader's text names.
//!
//! When no pass of DXC's is to blame there is no change of IR to tell one bug from another. What a reduced shader
//! still needs of the language does so instead.

use std::collections::BTreeSet;

use regex_lite::Regex;

/// Each feature and the text that shows it. Calls and objects go by their own names.
const FEATURES: [(&str, &str); 9] = [
    ("matrix", r"\dx\d\b|\bmatrix\b"),
    ("64-bit", r"64_t|\bdouble"),
    ("16-bit", r"16_t|\bhalf|\bmin1\d"),
    ("bool", r"\bbool"),
    ("cbuffer", r"\bcbuffer\b|\bConstantBuffer\b"),
    ("static", r"\bstatic\b"),
    ("groupshared", r"\bgroupshared\b"),
    ("inout", r"\binout\b"),
    ("bit-field", r"\w : \d+;"),
];

/// What stands before a bracket in nearly every shader, and so tells nothing.
const COMMON: &str = r"^(main|register|numthreads|outputtopology|SetMeshOutputCounts|if|for|while|return|vector|ConstantBuffer|(RW)?StructuredBuffer|(u?int|float|bool|half|double).*|.*\d)$";

pub(super) fn of(source: &str) -> BTreeSet<String> {
    let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
    let (call, common) = (regex(r"\b([A-Za-z_]\w*)[(<]"), regex(COMMON));
    let calls = call.captures_iter(source).map(|found| found[1].to_owned()).filter(|name| !common.is_match(name));
    let named = FEATURES.into_iter().filter(|(_, pattern)| regex(pattern).is_match(source));
    calls.chain(named.map(|(name, _)| name.into())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_telling_features_are_kept() {
        let source = "cbuffer C : register(b0) { uint64_t2x3 m; } RWStructuredBuffer<float> Out;
                      [numthreads(1, 1, 1)] void main() { if (m[0].x) Out[0] = frexp(float2(f12(), 1), v3); }";
        assert_eq!(Vec::from_iter(super::of(source)), ["64-bit", "cbuffer", "frexp", "matrix"]);
    }
}
