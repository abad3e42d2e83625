//! Input past a limit gets an error that names it, and input just within one fits the stack that the manual asks for.

use wavecheck_hlsl::{ErrorKind, limits};

use crate::{Files, options, try_compile};

fn on_stated_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(limits::STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

fn in_main(body: &str) -> String {
    format!("int f(int x) {{ return x; }} int main(int x : X) : Y {{ {body}; return x; }}")
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// `first`, then `count` lines in which `@` is the line's number and `$` that of the line before.
fn ladder(first: &str, rung: &str, count: usize) -> String {
    (1..=count).fold(format!("{first}\n"), |text, at| {
        text + &rung.replace('@', &at.to_string()).replace('$', &(at - 1).to_string()) + "\n"
    })
}

#[test]
fn each_limit_is_named() {
    on_stated_stack(|| {
        let deep = 100_000;
        for (source, name) in [
            (" ".repeat(limits::FILE_SIZE + 1), "file's size"),
            ("#include \"self.h\"".into(), "#include depth"),
            (ladder("#define A0 x x", "#define A@ A$ A$", 40) + "A40", "number of tokens"),
            ("#define C(a) a##a\n#define D(a) C(a)\n".to_owned() + &nest("D(", "x", ")", 40), "text made by macros"),
            ("#define F(x) x\n".to_owned() + &nest("F(", "1", ")", 1000), "nesting of macro calls"),
            (format!("#if {}", nest("(", "1", ")", deep)), "nesting of a preprocessor condition"),
            (in_main(&nest("(", "1", ")", deep)), "nesting depth"),
            (in_main(&nest("{", "", "}", deep)), "nesting depth"),
            (in_main(&nest("- ", "x", "", deep)), "nesting depth"),
            (in_main(&nest("", "x", ".x", deep)), "nesting depth"),
            (in_main(&nest("x = ", "1", "", deep)), "nesting depth"),
            (nest("vector<", "int", ">", deep), "nesting depth"),
            (nest("namespace a {", "", "}", deep), "nesting depth"),
            (ladder("struct S0 { int a; };", "struct S@ { S$ a; };", 100), "nesting of arrays and structs"),
            (ladder("struct S0 {};", "struct S@ { S$ a, b; };", 40), "scalars in one type"),
            ("static int a[2000][2000];".into(), "scalars in one type"),
            ("vector<int, 2000> a;".into(), "vector's size"),
            (
                "template <int N> struct S { static const int v = S<N + 1>::v; }; int a[S<0>::v];".into(),
                "template depth",
            ),
            ("template <int N> int g() { return g<N + 1>(); }".to_owned() + &in_main("g<0>()"), "template depth"),
            (
                "int g(int a = 1); int g(int a, int b = g(1, g()));int h(int a = h());".to_owned() + &in_main("h()"),
                "combined nesting",
            ),
            (in_main(&format!("switch (x) {{ {} }}", ladder("", "case @: x++;", 1000))), "fall through"),
            ("void main(float a[5000] : A) {}".into(), "stage input"),
        ] {
            let mut files = Files(&[("self.h", "#include \"self.h\"")]);
            let error = wavecheck_hlsl::compile(&source, "a.hlsl", &options("-T vs_6_0"), &mut files).unwrap_err();
            assert!(error.kind == ErrorKind::Limit && error.message.contains(name), "{name}: {error}");
        }
        let error = try_compile("[numthreads(64, 64, 1)] void main() {}", "").unwrap_err();
        assert!(error.message.contains("threads in a group"), "{error}");
    });
}

#[test]
fn long_and_deep_code_within_the_limits_compiles() {
    on_stated_stack(|| {
        let depth = limits::NESTING - 10;
        for source in [
            in_main(&format!("x = {}", nest("x + ", "1", "", 20_000))),
            in_main(&format!("(bool)({})", nest("x && ", "x", "", 5_000))),
            in_main(&nest("f(", "x", ")", depth)),
            in_main(&nest("max(1, ", "x", ")", depth)),
            in_main(&nest("if (x) { x++; } else ", "x--", "", depth)),
            in_main(&nest("for (;x;) { switch (x) { case 1: ", "x--;", "} }", depth / 2)),
            ladder("int g0() { return 1; }", "int g@() { return g$(); }", 5_000) + &in_main("g5000()"),
            "template <int N> struct S { static const int v = S<N - 1>::v + 1; }; template <> struct S<0> { static const int v = 0; };".to_owned() + &in_main("x = S<200>::v"),
        ] {
            try_compile(&source, "-T vs_6_0").unwrap_or_else(|error| panic!("{error}"));
        }
    });
}

#[test]
fn a_shader_cut_off_anywhere_is_an_error_and_no_crash() {
    let source = include_str!("../shaders/templates.hlsl")
        .replace("#include \"check.hlsli\"", include_str!("../shaders/check.hlsli"));
    for end in (0..source.rfind('}').unwrap()).step_by(3) {
        assert!(try_compile(&source[..end], "").is_err(), "{end}");
    }
}
