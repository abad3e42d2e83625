use wavecheck_ir::{Module, Op, Scalar, Stage, Style, Type, close_scopes, parse, verify};

const EVERYTHING: &str = r#"wir 1
target language=hlsl api=direct3d model=6.6 validator=1.10 denorm=any options=(native_low_precision)
entry @main stage=compute threads=(8, 1, 1) wave_sizes=(4, 32, 8) flags=(maximal_reconvergence)
precision pending
shader_flags (wave_ops, int64)
file "my \"shader\".hlsl"
resource @Out: handle<structured, read_write, {0: i32, 4: [2 x f32x2 stride 8] stride 4}, stride 20> register=(u, 0, 0) vulkan=(0, 1, 2) coherence=coherent
resource @Out#1: handle<texture2d, read, f32x4> register=(t, 0, 1) count=unbounded
global @table: private {i32, [2 x f16]} = (-1, 0.5, 0x7c00) !precise at 0:3:1

func @main() {
  %0: i32 = group_index at 0:7:2 from 4
  %1: i32 = loop ^0 (4) i32 0 !unroll as (%2: i32) {
    %3: bool = ult %2, %0
    if ^1 %3 !branch {
      %4: i32 = call @next %2
      repeat ^0 %4
    } {
      exit ^1
    }
    exit ^0 %2
  }
  switch ^2 (1: 0, 7: 0) %1 {
    barrier (sync, shared_fence)
    exit ^2
  } {
    store @table, {i32, [2 x f16]} 0
    opaque "odd one" (reads) (msad) {} undef
    exit ^2
  }
  %5: f32x2 = shuffle (1, 2) f32x2 (1e-40, -0.0), f32 2.0
  %6: i32 = wave_reduce umax %1
  return
}

func @next(%0: i32): (i32) !noinline {
  %1: i32 = iadd %0, i32 1 !signed
  return %1
}
"#;

fn main_with(body: &str) -> String {
    format!("wir 1\nentry @main\nfunc @main() {{\n{}\n}}\n", body.replace("; ", "\n"))
}

#[test]
fn text_parses_back_to_itself() {
    let mut module = parse(EVERYTHING).unwrap();
    verify(&module).unwrap();
    assert_eq!(module.to_string(), EVERYTHING);
    module.functions.values_mut().for_each(|function| function.compact());
    assert_eq!(module.to_string(), EVERYTHING);
}

#[test]
fn damaged_text_gives_an_error_or_a_module_that_can_be_judged() {
    let rejected = (0..EVERYTHING.len())
        .flat_map(|at| [EVERYTHING[..at].to_string(), format!("{}{}", &EVERYTHING[..at], &EVERYTHING[at + 1..])])
        .filter(|text| parse(text).map_or(true, |module| verify(&module).is_err()))
        .count();
    assert!(rejected > EVERYTHING.len());
}

#[test]
fn parse_errors_have_a_position() {
    let cases = [
        ("wir 99\n".to_string(), "1:5: expected a format version up to 1, found `99`"),
        (main_with("%a: i32 = iadd %b, i32 1"), "4:17: expected a value defined earlier, found `b`"),
        (main_with("%a: i16 = copy i16 65536"), "4:20: expected a constant of this type, found `65536`"),
        (main_with("call @absent"), "4:6: @absent is not declared"),
    ];
    for (text, message) in cases {
        assert_eq!(parse(&text).unwrap_err().to_string(), message);
    }
}

#[test]
fn the_verifier_rejects_each_kind_of_mistake() {
    let cases = [
        ("%a: i32 = lane_index", "does not end in a terminator"),
        ("return; return", "not last"),
        ("%a: i32 = iadd i32 1, f32 1.0; return", "types do not fit"),
        ("%a: i64 = iadd i32 1, i32 1; return", "wrong type"),
        ("%a: i32 = extract (2) i32x2 0; return", "types do not fit"),
        ("scope ^a {; %a: i32 = lane_index; exit ^a; }; %b: i32 = copy %a; return", "not visible"),
        ("%a: i32 = scope ^a {; exit ^a %a; }; return", "not visible"),
        ("scope ^a {; exit ^a; }; exit ^a", "not of an enclosing construct"),
        ("scope ^a {; repeat ^a; }; return", "only a loop"),
        ("%a: i32 = scope ^a {; exit ^a; }; return", "what the label takes"),
        ("switch ^a (1: 0, 1: 0) i32 0 {; return; }; return", "listed twice"),
        ("call @main; return", "recursive"),
        ("%a: ptr<local, [9999999 x i32]> = var; return", "limit"),
    ];
    for (body, message) in cases {
        let error = verify(&parse(&main_with(body)).unwrap()).unwrap_err();
        assert!(error.message.contains(message), "{body}: {error}");
    }
}

#[test]
fn closing_scopes_passes_a_value_through_each_construct() {
    let body = "scope ^a {; if ^b bool true {; %x: i32 = lane_index; exit ^b; } {; return; }; exit ^a; }; %y: i32 = copy %x; return";
    let mut module = parse(&main_with(body)).unwrap();
    close_scopes(&mut module.functions[module.entry.function]);
    let closed = "%p: i32 = scope ^a {; %q: i32 = if ^b bool true {; %x: i32 = lane_index; exit ^b %x; } {; return; }; exit ^a %q; }; %y: i32 = copy %p; return";
    assert_eq!(
        module.display(Style::Bare).to_string(),
        parse(&main_with(closed)).unwrap().display(Style::Bare).to_string()
    );
}

#[test]
fn the_builder_infers_result_types() {
    let mut module = Module::new(Stage::Compute, "main");
    let mut b = module.builder(module.entry.function);
    let id = b.op(Op::GroupId, &[]);
    let less = b.op(Op::ULt, &[id, id]);
    assert_eq!(b.ty(less), Type::Num(Scalar::Bool, 3));
    b.ret(&[]);
    verify(&module).unwrap();
}

#[test]
fn halves_are_rounded_once() {
    let just_above_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
    assert_eq!(Scalar::F16.float_bits(just_above_a_tie), 0x3c01);
    assert_eq!(Scalar::F16.float_bits(1.0 + 2f64.powi(-11)), 0x3c00);
}
