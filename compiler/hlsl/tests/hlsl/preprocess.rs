//! The preprocessor.

use wavecheck_hlsl::preprocess;

use crate::{Files, compile, options};

fn expand(source: &str, args: &str, files: &[(&str, &str)]) -> String {
    let text = preprocess(source, "src/main.hlsl", &options(args), &mut Files(files))
        .unwrap_or_else(|error| panic!("{error}"));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn macros_and_conditions() {
    for (source, expected) in [
        ("#define A B\n#define B A\nA B", "A B"),
        ("#define F(x) x + F(x)\nF(F(1))", "1 + F(1) + F(1 + F(1))"),
        ("#define F(x) [x]\n#define G F\nG (1) G", "[1] F"),
        ("#define CAT(a, b) a##b\n#define N 1\nCAT(x, N) CAT(, y) CAT(z,) CAT(<, <)", "xN y z <<"),
        ("#define S(x) #x\n#define T(x) S(x)\nS(a  \"b\") T(__LINE__)", r#""a \"b\"" "3""#),
        ("#define V(a, ...) f(a, ## __VA_ARGS__)\nV(1) V(1, 2, (3, 4))", "f(1) f(1, 2, (3, 4))"),
        ("#define M -\n-M 1", "- - 1"),
        ("#define LONG a \\\r\n b\nLONG __LINE__", "a b 3"),
        ("#line 100\n__LINE__ __COUNTER__ __COUNTER__", "100 0 1"),
        ("#if 0\n#bogus ' \n#elif defined(X) || 2 > 1 ? 1 : 1 / 0\nyes\n#else\nno\n#endif", "yes"),
        ("#if -1 < 0u\nno\n#elif 1 << 40 && !UNKNOWN\nyes\n#endif", "yes"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
        ("\u{feff}a /* é\n */ b // c\nd >> e", "a b d >> e"),
    ] {
        assert_eq!(expand(source, "", &[]), expected, "{source}");
    }
}

#[test]
fn options_define_macros() {
    let source = "A F(2) __HLSL_VERSION __SHADER_TARGET_STAGE __SHADER_TARGET_MINOR __spirv__";
    assert_eq!(expand(source, "-DA -DF(x)=x*x -HV 2018 -T cs_6_5", &[]), "1 2 * 2 2018 5 5 __spirv__");
}

#[test]
fn includes_are_sought_beside_their_includers_and_then_in_the_folders_given() {
    let files = [
        ("src/sub/a.h", "#pragma once\na\n#include \"b.h\"\n#include \"c.h\"\n#include <c.h>"),
        ("src/sub/b.h", "near_b"),
        ("src/b.h", "far_b"),
        ("src/c.h", "own_c"),
        ("lib/c.h", "lib_c"),
    ];
    let source =
        "#define A \"sub/../sub/a.h\"\n#include \"sub\\a.h\"\n#include A\n#if __has_include(\"d.h\")\nd\n#endif";
    assert_eq!(expand(source, "-I lib", &files), "a near_b own_c lib_c");
}

#[test]
fn preprocessed_text_compiles_to_the_same_layout() {
    let source = "#pragma pack_matrix(row_major)\nfloat2x3 a;\n_Pragma(\"pack_matrix(column_major)\") float2x3 b;
                  #define ROW(m) m[1]\nfloat3 main() : SV_Target { return ROW(a) + ROW(b); }";
    let text = preprocess(source, "a.hlsl", &options(""), &mut Files(&[])).unwrap();
    let size = |source| {
        let module = compile(source, "");
        module.resources.values().map(|resource| module.types.as_handle(resource.ty).unwrap().stride).sum::<u32>()
    };
    assert_eq!([size(source), size(&text)], [72; 2]);
}

#[test]
fn an_error_goes_by_the_line_directive_and_quotes_its_own_text() {
    let source = "#line 40 \"made.fx\"\nstatic int a;\n#line 70\n\nstatic int b = c;";
    let error =
        wavecheck_hlsl::compile(source, "a.hlsl", &Default::default(), &mut wavecheck_hlsl::NoIncludes).unwrap_err();
    assert_eq!((&*error.path, error.line, &*error.source_line), ("made.fx", 71, "static int b = c;"));
}
