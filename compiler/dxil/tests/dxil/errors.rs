//! Bad input gets an error with its position, and never a panic.

use wavecheck_dxil::{import, is_container, is_text};

use crate::shader;

#[test]
fn each_mistake_is_named_at_its_place() {
    let deep = format!("%a = alloca {}i32{}; ret void", "[1 x ".repeat(100), "]".repeat(100));
    let cases = [
        ("", "%a = add i32 %lane; ret void", "8:1: expected `,`, found `ret`"),
        ("", "%a = add i32 %b, 1; ret void", "7:1: %b is not defined on the way here"),
        ("", "%lane = add i32 1, 1; ret void", "7:1: %lane is defined twice"),
        ("", "%a = fadd float %lane, 1.0; ret void", "7:1: the types do not fit"),
        ("", "%a = add i33 1, 1; ret void", "7:1: DXIL has no 33-bit integers"),
        ("", "br label %nowhere", "7:1: no block is %nowhere"),
        ("", "br label %b; b:; %a = phi i32 [ 0, %b ]; br label %b", "9:1: this phi has no value for block %0"),
        ("", "br i1 true, label %a, label %b; a:; br label %b; b:; br label %a", "7:1: irreducible control flow"),
        ("", "%a = call i32 @dx.op.threadId.i32(i32 93, i32 3); ret void", "7:1: argument 2 of dx.op.threadId.i32 is"),
        ("", "%a = call float @dx.op.dot2.f32(i32 54); ret void", "7:1: dx.op.dot2.f32 needs more arguments"),
        ("", "call void @main(); ret void", "1:1: "),
        ("%t = type { %t }", "%a = alloca %t; ret void", "7:1: a type may nest at most 64 deep"),
        ("", "%a = alloca [4000000000 x i32]; ret void", "7:1: a type may hold at most"),
        ("", &deep, "7:333: types, constants and metadata may nest at most 64 deep"),
        ("@g = constant [2 x i32] [i32 1]", "ret void", "21:1: a constant does not fit its type"),
        ("!1 = !{!\"xs\", i32 6, i32 0}", "ret void", "21:1: `xs` is not a kind of shader"),
    ];
    for (declarations, body, message) in cases {
        let error = import(&shader(declarations, body)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{body}: {error}");
    }
}

#[test]
fn content_is_recognised() {
    assert!(is_text(&format!("; a comment\n\n{}", shader("", "ret void"))));
    assert!(!is_text("; SPIR-V\nOpCapability Shader\n") && !is_text("void main() {}"));
    assert!(is_container(b"DXBC\0\0") && !is_container(b"\x03\x02\x23\x07"));
}

/// Each of DXC's outputs in the corpus, with one word replaced by another of its own, or cut short there.
#[test]
fn damaged_dxil_gives_an_error_or_a_module() {
    const CHANGES_PER_FILE: usize = 300;
    let (mut rejected, mut tried) = (0, 0);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus/dxil")).unwrap() {
        let file = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let (_, text) = file.split_once("//--- after.ll").unwrap();
        import(text).unwrap();
        let words: Vec<&str> = text.split_inclusive([' ', ',', '(', ')', '\n']).collect();
        for change in 0..CHANGES_PER_FILE {
            let (mut damaged, at) = (words.clone(), change * 7919 % words.len());
            let alike = |word: &&&str| word.ends_with(&words[at][words[at].len() - 1..]) && **word != words[at];
            damaged[at] = words.iter().cycle().skip(change * 31).take(words.len()).find(alike).unwrap_or(&"");
            damaged.truncate(if change % 10 == 0 { at } else { words.len() });
            rejected += usize::from(import(&damaged.concat()).inspect_err(|error| assert!(error.line > 0)).is_err());
            tried += 1;
        }
    }
    assert!(rejected > tried / 2 && rejected < tried, "{rejected} of {tried}");
}
