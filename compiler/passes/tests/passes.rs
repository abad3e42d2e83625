//! What holds for every pass. Where each one fires, and that it keeps a shader's behaviour, is tested in `corpus/`.

use wavecheck_hlsl::{NoIncludes, Options};
use wavecheck_ir::{Module, Style, parse, verify};
use wavecheck_passes::{Context, Fault, Intent, Pass, PassError, all, complete, find, id_count, pipeline, run};
use wavecheck_smith::{Profile, Program, Unstructured, generate_ir, seed_bytes};

fn compile(source: &str, args: &[String]) -> Module {
    wavecheck_hlsl::compile(source, "test.hlsl", &Options::parse(args).unwrap().0, &mut NoIncludes)
        .unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn generated(seeds: u64) -> impl Iterator<Item = (u64, Module)> {
    (0..seeds).map(|seed| {
        if seed % 2 == 1 {
            return (seed, generate_ir(&mut Unstructured::new(&seed_bytes(seed)), &Profile::default()));
        }
        let program = Program::from_seed(seed, &Profile::default());
        (seed, compile(&program.source, &program.args))
    })
}

fn named(names: &str) -> Vec<&'static dyn Pass> {
    names.split(',').map(|name| find(name).unwrap()).collect()
}

fn names(passes: &[&dyn Pass]) -> String {
    passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",")
}

#[test]
fn every_pass_leaves_valid_ir_and_says_truly_whether_it_changed_it() {
    let passes = all();
    for (seed, module) in generated(30) {
        let shuffled = seed_bytes(seed).into_iter().take(24).map(|byte| passes[usize::from(byte) % passes.len()]);
        for list in [pipeline(3), shuffled.collect()] {
            let mut module = module.clone();
            let mut before = module.to_string();
            for (step, pass) in list.iter().enumerate() {
                let changed = pass.run(&mut module, &Context::default()).unwrap();
                let (after, place) = (module.to_string(), format!("seed {seed}, {}", names(&list[..=step])));
                verify(&module).unwrap_or_else(|error| panic!("{place}: {error}"));
                assert_eq!(changed, after != before, "{place}");
                before = after;
            }
        }
    }
}

#[test]
fn a_pass_that_runs_out_of_ids_fails_and_leaves_the_module_as_it_was() {
    let mut failures = 0;
    for (_, mut module) in generated(6) {
        for pass in pipeline(3).into_iter().chain(all()) {
            let before = module.clone();
            pass.run(&mut module, &Context::default()).unwrap();
            let (least, needed) = (id_count(&before), id_count(&module));
            for bound in (least..=needed).rev().step_by(needed.saturating_sub(least) / 8 + 1) {
                let (mut bounded, bound) = (before.clone(), bound as u32);
                let result = pass.run(&mut bounded, &Context { max_id_bound: Some(bound), ..Context::default() });
                let fits = bound as usize >= needed;
                assert_eq!(result.err(), (!fits).then_some(PassError::OutOfIds { needed, bound }), "{}", pass.name());
                assert_eq!(bounded.to_string(), if fits { &module } else { &before }.to_string());
                failures += usize::from(!fits);
            }
        }
    }
    assert!(failures > 50, "only {failures} runs were short of ids");
}

#[test]
fn o3_holds_every_pass_that_keeps_behaviour_and_serves_hlsl() {
    let o3 = pipeline(3);
    let left_out: Vec<_> = all().into_iter().filter(|pass| o3.iter().all(|step| step.name() != pass.name())).collect();
    let expected = "relax-float-ops,relaxed-to-half,amd-ext-to-khr,upgrade-memory-model,instrument-bindless";
    assert_eq!(names(&left_out), expected);
    assert!(o3.iter().all(|pass| pass.intent() == Intent::empty()));
}

#[test]
fn prerequisites_are_added_once_and_only_where_missing() {
    assert_eq!(names(&complete(&named("dce,fuse-mad,fold"))), "dce,propagate-precise,fuse-mad,fold");
    for level in 0..=3 {
        assert_eq!(names(&complete(&pipeline(level))), names(&pipeline(level)));
    }
}

#[test]
fn every_fault_is_in_a_pass_and_they_cover_every_kind_of_finding() {
    for &fault in Fault::ALL {
        assert_eq!(Fault::find(fault.name()), Some(fault));
        assert!(find(fault.pass()).is_some(), "{}", fault.name());
    }
    for kind in "value convergence precision duplication undefined termination contract invalid crash".split(' ') {
        assert!(Fault::ALL.iter().any(|fault| fault.kind() == kind), "{kind}");
    }
}

#[test]
fn inlining_stops_at_its_limit() {
    let levels = (0..40).map(|i| format!("func @f{i}() {{\ncall @f{0}\ncall @f{0}\nreturn\n}}\n", i + 1));
    let text = format!("wir 1\nentry @f0\n{}func @f40() {{\nreturn\n}}\n", levels.collect::<String>());
    let mut module = parse(&text).unwrap();
    let error = run(&named("inline"), &mut module, &Context::default()).unwrap_err();
    assert!(matches!(error, ("inline", PassError::Limit { .. })));
    verify(&module).unwrap();
}

/// What `fold` makes of `%r`, computed by `code` from the unknown `%x: i32` and `%f: f32`.
fn folded(code: &str, context: &Context) -> String {
    let inputs = "%x: i32 = group_index\n%f: f32 = bitcast %x";
    let code = code.replace("; ", "\n");
    let text =
        format!("wir 1\nentry @main\nfunc @main() {{\n{inputs}\n{code}\nopaque \"use\" (writes) () %r\nreturn\n}}\n");
    let mut module = parse(&text).unwrap_or_else(|error| panic!("{code}: {error}"));
    run(&named("fold,dce"), &mut module, context).unwrap();
    verify(&module).unwrap();
    module.display(Style::Bare).to_string()
}

#[test]
fn fold_gives_the_right_value_or_none() {
    let kept = "";
    let cases = [
        ("%r: i32 = sdiv i32 -7, i32 2", "copy i32 -3"),
        ("%r: i32 = srem i32 -7, i32 2", "copy i32 -1"),
        ("%r: i32 = sdiv i32 -2147483648, i32 -1", kept),
        ("%r: i32 = udiv i32 1, i32 0", kept),
        ("%r: i32 = shl i32 1, i32 32", kept),
        ("%r: i16 = ashr i16 -32768, i16 15", "copy i16 -1"),
        ("%r: i32 = smul_high i32 -1, i32 2", "copy i32 -1"),
        ("%r: i32 = first_bit_high_signed i32 -1", "copy i32 -1"),
        ("%r: i32 = first_bit_low i64 1099511627776", "copy i32 40"),
        ("%r: i16 = reverse_bits i16 1", "copy i16 -32768"),
        ("%r: f32 = frac f32 -2.25", "copy f32 0.75"),
        ("%r: f32 = round f32 2.5", "copy f32 2.0"),
        ("%r: f32 = utof i32 16777217", "copy f32 16777216.0"),
        ("%r: i32 = ftou f32 -1.0", kept),
        ("%r: i32 = ftos f32 2147483648.0", kept),
        ("%r: f32 = fmul f32 1e-30, f32 1e-10", kept),
        ("%r: f32 = fmin f32 0.0, f32 -0.0", kept),
        ("%r: f32 = sin f32 1.0 !precise", kept),
        ("%r: i64 = bitcast i32x2 (1, 2)", "copy i64 8589934593"),
        ("%r: i32x2 = select boolx2 (true, false), i32x2 (1, 2), i32x2 (3, 4)", "copy i32x2 (1, 4)"),
        ("%a: i32 = lshr %x, i32 20; %r: i32 = lshr %a, i32 20", "copy i32 0"),
        ("%a: i32 = ashr %x, i32 20; %r: i32 = ashr %a, i32 20", "ashr %x, i32 31"),
        ("%a: i32 = ashr %x, i32 4; %r: i32 = shl %a, i32 4", "and %x, i32 -16"),
        ("%a: i32 = and %x, i32 7; %r: bool = ult %a, i32 8", "copy bool true"),
        ("%a: i32 = and %x, i32 7; %r: bool = ult %a, i32 7", kept),
        ("%a: i16 = trunc %x; %r: i32 = zext %a", kept),
        ("%a: i64 = sext %x; %r: i16 = trunc %a", "trunc %x"),
        ("%a: i32 = sdiv %x, i32 3; %r: i32 = ineg %a", "sdiv %x, i32 -3"),
        ("%a: f32 = fadd %f, f32 1.0; %r: f32 = fadd %a, f32 2.0", "fadd %f, f32 3.0"),
        ("%a: f32 = fadd %f, f32 1.0 !precise; %r: f32 = fadd %a, f32 2.0", kept),
        ("%a: f32 = fmul %f, f32 2.0; %r: f32 = fmul %a, f32 4.0 !relaxed", "fmul %f, f32 8.0"),
    ];
    for (code, expected) in cases {
        let result = folded(code, &Context::default());
        let (ty, _) = code.rsplit("%r: ").next().unwrap().split_once(' ').unwrap();
        if expected == kept {
            let last_op = code.rsplit("= ").next().unwrap().split(' ').next().unwrap();
            let count = |text: &str| text.matches(&format!("= {last_op} ")).count();
            assert_eq!(count(&result), count(code), "{code}\n{result}");
        } else {
            assert_eq!(result, folded(&format!("%r: {ty} = {expected}"), &Context::default()), "{code}");
        }
    }
}

#[test]
fn a_rule_can_be_named_and_switched_off() {
    let (code, context) = ("%r: i32 = imul %x, i32 8", Context::default());
    assert!(folded(code, &context).contains("shl"));
    let [rule] = context.rules_fired.borrow()[..] else { panic!("one rule should have fired") };
    assert!(folded(code, &Context { disabled_rule: Some(rule), ..Context::default() }).contains("imul"));
}
