//! What the forms of LLVM and DXIL become.

use wavecheck_dxil::import;
use wavecheck_ir::{EntryFlags, Op};

use crate::shader;

#[test]
fn marks_and_rare_forms_reach_the_ir() {
    let branch = "br i1 true, label %a, label %b, !dx.controlflow.hints !9; a:; br label %b; b:; ret void";
    let looping = "br label %a; a:; br i1 true, label %a, label %b, !llvm.loop !9; b:; ret void";
    let load = "%r = call %ResRet @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %out, i32 0, i32 undef); \
        %z = extractvalue %ResRet %r, 2; ret void";
    let masked = "%r = call %ResRet @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %out, i32 0, i32 undef, i8 1, i32 4); \
        %y = extractvalue %ResRet %r, 1; %z = add i32 %y, 9; ret void";
    let lifetime = "%v = alloca [2 x i32]; %p = bitcast [2 x i32]* %v to i8*; \
        call void @llvm.lifetime.start(i64 8, i8* %p); ret void";
    let debug = "!9 = !DILocation(line: 12, column: 5, scope: !10)\n!10 = distinct !DILexicalBlock(file: !11, flags: A | B)\n\
        !11 = !DIFile(filename: \"dir\\5Ca.hlsl\", directory: \"\")";
    let debugged = "call void @llvm.dbg.value(metadata i32 %lane, i64 0, metadata !9, metadata !DIExpression()); \
        %a = add i32 %lane, 1, !dbg !9; ret void";
    let helper = "define internal fastcc i32 @\"\\01?twice@@YAHH@Z\"(i32, i32* nocapture %p) #0 {\n%2 = add i32 %0, %0\n\
        ret i32 %2\n}\nattributes #0 = { noinline \"a\"=\"b\" }";
    let calls = "%v = alloca i32; %a = tail call fastcc i32 @\"\\01?twice@@YAHH@Z\"(i32 1, i32* nonnull %v); ret void";
    let cases: [(&str, &str, &[&str]); 14] = [
        ("", "%a = fadd fast float 1.0, 0x3FE0000000000000; ret void", &["fadd f32 1.0, f32 0.5 at"]),
        ("", "%a = fadd float 1.0, 2.0; ret void", &["fadd f32 1.0, f32 2.0 !precise"]),
        (
            "",
            "%a = call float @dx.op.unary.f32(i32 24, float 2.0), !dx.precise !0; ret void",
            &["sqrt f32 2.0 !precise"],
        ),
        ("", "%a = fmul fast half 0xH3C00, 0xH4000; ret void", &["fmul f32 1.0, f32 2.0 !relaxed"]),
        ("", "%a = add nuw nsw i32 %lane, -1; ret void", &["i32 -1 !signed !lossless"]),
        ("", "%a = lshr exact i32 %lane, 1; ret void", &["i32 1 !lossless"]),
        ("", masked, &["iadd i32 undef, i32 9"]),
        ("!9 = distinct !{!9, !\"dx.controlflow.hints\", i32 2}", branch, &["!flatten"]),
        ("!9 = distinct !{!9, !10}\n!10 = !{!\"llvm.loop.unroll.count\", i32 3}", looping, &["(3) !unroll"]),
        ("", load, &["ptr<buffer, i32> = access"]),
        ("", lifetime, &["[2 x i32] undef"]),
        (debug, debugged, &["file \"dir\\\\a.hlsl\"", "at 1:12:5"]),
        (helper, calls, &["call @twice i32 1", "!noinline"]),
        ("", "%q = call i32 @dx.op.allocateRayQuery(i32 178, i32 0); ret void", &["new_query i32 0"]),
    ];
    for (declarations, body, expected) in cases {
        let text = import(&shader(declarations, body)).unwrap_or_else(|error| panic!("{body}: {error}")).to_string();
        assert!(expected.iter().all(|piece| text.contains(piece)), "{expected:?} is not in\n{text}");
    }
}

/// A waterfall loop whose wave op stands before a `break`, which ends in `leave`.
fn waterfall(leave: &str) -> wavecheck_ir::Module {
    let body = format!(
        "%zero = load i32, i32* getelementptr inbounds ([1 x i32], [1 x i32]* @dx.break.cond, i32 0, i32 0); \
         %always = icmp eq i32 %zero, 0; br label %head; \
         head:; %mine = icmp eq i32 %lane, 0; br i1 %mine, label %work, label %next; \
         work:; %n = call i32 @dx.op.waveAllOp(i32 135, i1 true); {leave}; next:; br label %head; done:; ret void"
    );
    import(&shader("@dx.break.cond = internal constant [1 x i32] zeroinitializer", &body)).unwrap()
}

#[test]
fn the_edge_that_is_never_taken_keeps_a_wave_op_in_its_loop() {
    for (leave, is_inside) in [("br i1 %always, label %done, label %next", true), ("br label %done", false)] {
        let module = waterfall(leave);
        let function = &module.functions[module.entry.function];
        let the_loop = function.all_insts().into_iter().find(|&inst| function[inst].op == Op::Loop).unwrap();
        let mut found = false;
        function.walk(function[the_loop].regions[0], &mut |inst| found |= function[inst].op == Op::WaveReduce);
        assert_eq!(found, is_inside);
        assert_eq!(module.entry.flags.contains(EntryFlags::INFERRED_RECONVERGENCE), !is_inside);
    }
}

#[test]
fn a_long_chain_of_early_exits_does_not_nest() {
    let tests = (0..5000)
        .map(|i| format!("b{i}:; %c{i} = icmp eq i32 %lane, {i}; br i1 %c{i}, label %end, label %b{}; ", i + 1));
    let body = format!("br label %b0; {}b5000:; br label %end; end:; ret void", tests.collect::<String>());
    let text = import(&shader("", &body)).unwrap().to_string();
    assert_eq!(text.lines().map(|line| line.len() - line.trim_start().len()).max(), Some(6));
}

#[test]
fn a_lifetime_marker_does_not_wipe_a_global() {
    let body = "call void @llvm.lifetime.start(i64 4, i8* bitcast ([1 x i32]* @table to i8*)); ret void";
    let text = import(&shader("@table = internal constant [1 x i32] [i32 7]", body)).unwrap().to_string();
    assert!(!text.contains("store"), "{text}");
}
