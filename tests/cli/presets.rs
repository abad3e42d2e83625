//! Presets, dialects, and what every command's output is held to. Scripts play the outside compilers.

use super::recorded::{Recorded, recorded_bugs};
use super::*;

const MATRIX: &str = "cbuffer B : register(b0) { float4x4 M; }
RWStructuredBuffer<float> Out : register(u1);
[numthreads(1, 1, 1)] void main() { Out[0] = M[0][1]; }";

/// A sandbox whose `cc` compiles its first argument to its second, with `--rows` for DXC's `-Zpr`.
fn with_compiler(manifest: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("a.hlsl", MATRIX), ("wavecheck.toml", manifest)]);
    let compile = format!(r#"exec '{}' compile "$1" -spirv -Fo "$2" $rows $FAULT"#, wavecheck().display());
    sandbox.script("cc", &format!("touch ran; [ \"$3\" = --rows ] && rows=-Zpr\n{compile}"));
    sandbox
}

const PRESET: &str = "[preset.mine]\ncommand = './cc {hlsl} {out}'\noptions = { -Zpr = '--rows' }\n";

#[test]
fn an_option_reaches_a_preset_or_is_refused_by_name() {
    let sandbox = with_compiler(PRESET);
    sandbox.run(0, "check a.hlsl --against mine -Zpr -Zi");
    assert_has(&sandbox.run(3, "check a.hlsl --against mine -fvk-u-shift 4 0").out, &["-fvk-u-shift 4 0 changes"]);
    sandbox.write("wavecheck.toml", PRESET.replace("--rows", ""));
    sandbox.run(1, "check a.hlsl --against mine -Zpr");
}

#[test]
fn a_template_is_not_blamed_for_an_option_that_it_was_not_given() {
    let sandbox = with_compiler("");
    assert_has(&sandbox.run(3, "check a.hlsl -Zpr --against './cc {hlsl} {out}'").out, &["-Zpr", "{args}"]);
    sandbox.run(0, "check a.hlsl -Zpr --against './cc {hlsl} {out} --rows'");
}

#[test]
fn only_the_command_line_names_a_preset() {
    let sandbox = with_compiler(&PRESET.replace("--rows", ""));
    let finding = sandbox.json(1, "check a.hlsl --against mine -Zpr")["findings"][0].take();
    assert_has(finding["replay"].as_str().unwrap(), &["--against mine=wavecheck.toml"]);
    sandbox.write("x.finding", sandbox.read(finding["file"].as_str().unwrap()));
    sandbox.write("x.hlsl", format!("// AGAINST: mine\n// EXPECT: differs\n{MATRIX}"));
    std::fs::remove_file(sandbox.path("ran")).unwrap();
    for line in ["check x.finding", "reduce x.finding", "bug-report x.finding"] {
        assert_has(&sandbox.run(2, line).err, &["only the command line can name"]);
    }
    sandbox.command("test x.finding x.hlsl").output().unwrap();
    sandbox.run(0, "check a.hlsl");
    assert!(!sandbox.path("ran").exists());
    sandbox.run(1, "check x.finding --against mine");
}

#[test]
fn a_wrong_preset_is_an_error_that_names_the_mistake() {
    let mistakes = [
        ("without = ['quaternions']", "no feature `quaternions`"),
        ("stages = ['fragment']", "`fragment` is not a stage"),
        ("assumes = ['--fast']", "`--fast` is not one of DXC's options"),
        ("then = 'cat {out}'", "{in}"),
        ("comand = 'x'", "comand"),
    ];
    for (line, said) in mistakes {
        assert_has(&with_compiler(&format!("{PRESET}{line}")).run(2, "check a.hlsl --against mine").err, &[said]);
    }
    assert_has(&with_compiler(PRESET).run(2, "check a.hlsl --against other").err, &["[preset.other]", "slang"]);
}

#[test]
fn each_built_in_preset_starts_its_program() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    sandbox.script("tool", "echo 'a:1: warning: no error: yet' >&2; echo 'a:2: error: not today' >&2; exit 1");
    sandbox.script("bin/glslang", "exit 1");
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let presets = [("slang", "slangc"), ("clang", "clang"), ("naga", "naga"), ("spirv-cross", "spirv-cross")];
    for (preset, program) in presets.into_iter().chain([("spirv-cross-hlsl", "spirv-cross")]) {
        let ran = Ran::of(sandbox.command(&format!("check a.hlsl --against {preset}=./tool")).env("PATH", &path), 3);
        assert_has(&ran.out, &[&format!("{program} refused it: a:2: error: not today")]);
    }
}

#[test]
fn a_second_command_reads_what_the_first_wrote() {
    let preset = "[preset.trip]\ncommand = './back {spirv} {out}.glsl'\nthen = './front {in} {out}.spv'";
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("wavecheck.toml", preset)]);
    sandbox.script("back", r#"cp "$1" "$2""#);
    sandbox.script("front", r#"cp "$1" "$2""#);
    sandbox.run(0, "check a.hlsl --against trip");
    sandbox.script("front", r#"echo "ERROR: $1:3: syntax"; exit 1"#);
    let finding = sandbox.json(1, "check a.hlsl --against trip")["findings"][0].take();
    assert_eq!((&finding["kind"], &finding["pass"]), (&json!("invalid"), &json!("back")));
}

#[test]
fn hlsl_is_accepted_as_output_with_its_bindings() {
    let translated = |register: &str, factor: &str| {
        format!(
            "RWByteAddressBuffer _7 : register({register});
             [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ _7.Store(i * 4, i * {factor}); }}"
        )
    };
    let source = "RWStructuredBuffer<uint> Out : register(u2, space1);
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
  Out[i] = i * 3;
}";
    let sandbox = Sandbox::new(&[("a.hlsl", source)]);
    sandbox.script("cross", r#"cp written "$2""#);
    let check = "check a.hlsl --against './cross {spirv} {out}'";
    sandbox.write("written", translated("u2, space1", "3"));
    sandbox.run(0, check);
    sandbox.write("written", translated("u2, space1", "5"));
    assert_eq!(sandbox.json(1, check)["findings"][0]["place"]["line"], 3);
    sandbox.write("written", translated("u3, space1", "3"));
    sandbox.run(1, check);
    sandbox.write("written", translated("u2, space1", "3").trim_end_matches('}'));
    assert_eq!(sandbox.json(1, check)["findings"][0]["kind"], "invalid");
}

#[test]
fn output_that_runs_well_is_still_validated() {
    if !is_installed("spirv-opt") {
        return;
    }
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    sandbox.script("cc", r#"spirv-dis "$1" | grep -v 'OpCapability GroupNonUniformArithmetic' > "$2""#);
    let finding = sandbox.json(1, "check a.hlsl --against './cc {spirv} {out}'")["findings"][0].take();
    assert_eq!(finding["kind"], "invalid");
    assert_has(finding["message"].as_str().unwrap(), &["capabilities"]);
}

#[test]
fn a_module_names_one_function_main() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    sandbox.run(0, "compile a.hlsl -spirv --passes= -Fo a.spv");
    let binary = std::fs::read(sandbox.path("a.spv")).unwrap();
    let named = |name: &[u8]| binary.windows(name.len()).filter(|bytes| *bytes == name).count();
    // Once as the entry point, and once as its function's name.
    assert_eq!((named(b"\0main\0"), named(b"src.main\0")), (2, 1));
}

#[test]
fn a_finding_in_an_output_has_the_line_of_its_debug_information() {
    let source = "RWStructuredBuffer<uint> Out : register(u0);
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
  uint divisor = i + 1;
  uint share = 12 / divisor;
  Out[i] = share;
}";
    let sandbox = Sandbox::new(&[("a.hlsl", source)]);
    let compile = format!(r#"'{}' compile "$1" -spirv -Fo "$2" $3"#, wavecheck().display());
    sandbox.script("cc", &format!("sed 's/i + 1/i/' \"$1\" > new && mv new \"$1\"\n{compile}"));
    sandbox.write("wavecheck.toml", "[preset.mine]\ncommand = './cc {hlsl} {out}'\nlines = '-Zi'");
    let finding = sandbox.json(1, "check a.hlsl --against mine")["findings"][0].take();
    assert_eq!(finding["kind"], "undefined");
    assert_eq!((&finding["place"]["file"], &finding["place"]["line"]), (&json!("a.hlsl"), &json!(4)));
}

#[test]
fn a_stage_output_points_at_its_last_store() {
    let source = "struct Out { float4 colour : SV_Target0; float mask : SV_Target1; };
Out main(float4 p : P, out float depth : SV_Depth) {
  Out result = (Out)0;
  result.colour = p * 2;
  result.mask = p.x * 3;
  depth = p.y * 4;
  return result;
}";
    for (factor, line) in [("* 2", 4), ("* 3", 5), ("* 4", 6)] {
        let sandbox = Sandbox::new(&[("a.hlsl", source), ("b.hlsl", &source.replace(factor, "* 9"))]);
        assert_eq!(sandbox.json(1, "diff a.hlsl b.hlsl -T ps_6_0")["findings"][0]["place"]["line"], line);
    }
}

#[test]
fn with_and_without_choose_the_features() {
    let sandbox = with_compiler(&format!("{PRESET}without = ['waves', 'quads']"));
    let has_waves = |options: &str| {
        (0..12).any(|seed| sandbox.run(0, &format!("gen --seed {seed} {options}")).out.contains("WaveActive"))
    };
    assert!(has_waves("") && !has_waves("--without waves"));
    assert!(!has_waves("--against mine") && has_waves("--against mine --with waves"));
    assert_has(&sandbox.run(2, "fuzz --out c --without wave").err, &["no feature `wave`", "waves"]);
}

#[test]
fn a_campaign_learns_what_its_tool_refuses() {
    let sandbox = Sandbox::new(&[]);
    sandbox.script("cc", r#"grep -q groupshared "$1" && exit 1; cp "$1" "$2""#);
    let fuzz = |options| format!("fuzz --against './cc {{hlsl}} {{out}}' --seeds 0..400 --shard 0/20 {options}");
    let learned = sandbox.json(0, &fuzz("--out a"));
    assert_eq!(learned["refused"], json!(["use-groupshared"]));
    assert!(!learned["inconclusive"].to_string().contains("refused it"));
    let mut unlearned = sandbox.command(&fuzz("--out b --no-probe"));
    assert_has(&String::from_utf8_lossy(&unlearned.output().unwrap().stdout), &["cc refused it"]);
}

#[test]
fn programs_for_dxc_with_spirv_keep_to_vulkan() {
    let sandbox = Sandbox::new(&[]);
    sandbox.script("dxc", "exit 1");
    for seed in 0..40 {
        let program = sandbox.run(0, &format!("gen --seed {seed} --against dxc=./dxc -spirv")).out;
        assert!(program.contains("-fspv-target-env=vulkan1.3") && !program.contains("WaveMatch"), "{program}");
    }
}

#[test]
fn each_bug_found_in_dxc_is_known_by_its_file_and_hides_no_new_one() {
    let folder = own("corpus/found");
    let files = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let stem = |file: &Path| file.file_stem().unwrap().to_str().unwrap().to_owned();
    // Each of these is also covered by another file, whose bug may have the same root.
    let twins = ["cbuffer-wide-row", "cbuffer-double-matrix", "flag-waterfall", "precise-out-parameter"];
    let recorded = recorded_bugs();
    for file in files.iter().filter(|file| recorded.contains(&stem(file)) && !stem(file).ends_with("-hang")) {
        let dxc = Recorded::open(&stem(file));
        dxc.run(0, &format!("check '{}' --against dxc --known '{}'", file.display(), file.display()));
        if twins.iter().any(|twin| stem(file).ends_with(twin)) {
            continue;
        }
        for other in files.iter().filter(|other| *other != file) {
            let copy = format!("others/{}", other.file_name().unwrap().display());
            dxc.sandbox.write(&copy, std::fs::read(other).unwrap());
        }
        dxc.run(1, &format!("check '{}' --against dxc --known others", file.display()));
    }
}

#[test]
fn a_difference_at_every_level_is_a_disagreement() {
    let (dxc, file) =
        (Recorded::open("dxc-reversebits-of-literal"), own("corpus/found/dxc-reversebits-of-literal.hlsl"));
    assert_has(&dxc.run(1, &format!("check '{}' --against dxc", file.display())).out, &["the two front ends disagree"]);
}

#[test]
fn most_seeds_keep_away_from_a_known_bug() {
    let known = "command cc value uses=switch\n";
    let sandbox = Sandbox::new(&[("known.txt", known)]);
    sandbox.script("cc", "exit 1");
    let meet = |options: &str| {
        let program = |seed| sandbox.run(0, &format!("gen --seed {seed} --against './cc {{hlsl}} {{out}}' {options}"));
        (0..80)
            .filter(|&seed| program(seed).out.contains("groupshared") && program(seed).out.contains("switch"))
            .count()
    };
    sandbox.write("known.txt", known.replace("switch", "switch,groupshared"));
    let (usual, steered) = (meet(""), meet("--known known.txt"));
    assert!(usual >= 3 && 2 * steered < usual, "{steered} of {usual}");
}

#[test]
fn a_saved_pipeline_lists_each_resource_under_its_set() {
    let sandbox = Sandbox::new(&[("a.hlsl", &SCAN.replace("u0", "u0, space2"))]);
    sandbox.run(0, "check a.hlsl -spirv --dump-pipeline p.yaml");
    let pipeline = sandbox.read("p.yaml");
    assert!(!pipeline.contains("Set:") && pipeline.matches("Resources:").count() == 3, "{pipeline}");
    sandbox.run(0, "check a.hlsl -spirv --pipeline p.yaml");
}

#[test]
fn a_slurm_task_that_is_submitted_again_keeps_its_shard() {
    let sandbox = Sandbox::new(&[]);
    let task = |code, [id, first, last]: [&str; 3]| {
        let mut command = Command::new("bash");
        command.arg(own("examples/slurm/campaign.sbatch")).arg(sandbox.path("night")).env("WAVECHECK", "echo");
        let ids = [("SLURM_ARRAY_TASK_ID", id), ("SLURM_ARRAY_TASK_MIN", first), ("SLURM_ARRAY_TASK_MAX", last)];
        Ran::of(command.envs(ids), code)
    };
    assert_has(&task(0, ["1", "1", "8"]).out, &["--shard 0/8"]);
    assert_has(&task(0, ["4", "4", "4"]).out, &["--shard 3/8", "shard-3"]);
    assert_has(&task(2, ["9", "9", "9"]).err, &["tasks 1 to 8"]);
}

#[test]
fn a_vertex_is_counted_from_its_base_where_an_option_asks() {
    let shader = |id: &str| {
        format!("uint main(uint id : SV_VertexID, int base : SV_StartVertexLocation) : RESULT {{ return {id}; }}")
    };
    let sandbox = Sandbox::new(&[("a.hlsl", &shader("id")), ("b.hlsl", &shader("id - base"))]);
    sandbox.run(0, "compile b.hlsl -T vs_6_8 -spirv -Fo b.spv");
    sandbox.run(1, "diff a.hlsl b.spv -T vs_6_8");
    sandbox.run(0, "diff a.hlsl b.spv -T vs_6_8 -fvk-support-nonzero-base-vertex");
}

#[test]
fn a_single_intrinsic_or_spelling_can_be_left_out() {
    let sandbox = Sandbox::new(&[]);
    sandbox.script("cc", "exit 1");
    let count = |options: &str, text: &str| {
        let program = |seed| sandbox.run(0, &format!("gen --seed {seed} --against './cc {{spirv}} {{out}}' {options}"));
        (0..30).filter(|&seed| program(seed).out.contains(text)).count()
    };
    assert!(count("", "firstbithigh(") > 0 && count("--without use-firstbithigh", "firstbithigh(") == 0);
    assert!(count("", "carries") > 0 && count("--without spelling-carries", "carries") == 0);
    assert_eq!(count("--without spellings", "-fspv-spelling"), 0);
    assert_has(&sandbox.run(2, "gen --without spelling-runes").err, &["runes", "carries"]);
}

#[test]
fn a_tool_behind_a_compiler_answers_only_for_itself() {
    if !is_installed("glslang") {
        return;
    }
    // glslang gives `fmod` another sign than HLSL does.
    let source = "RWStructuredBuffer<float> Out : register(u0);
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = fmod(Out[i], 7.0) + 3.0; }";
    let sandbox = Sandbox::new(&[("a.hlsl", source)]);
    sandbox.run(1, "check a.hlsl --against glslang");
    sandbox.script("tool", r#"cp "$1" "$2""#);
    let check = "check a.hlsl --against 'glslang+./tool {spirv} {out}'";
    sandbox.run(0, check);
    sandbox.script("tool", r#"spirv-dis "$1" | sed 's/OpFAdd/OpFSub/' > "$2""#);
    assert_eq!(sandbox.json(1, check)["findings"][0]["pass"], "tool");
    assert_has(&sandbox.run(2, "check a.hlsl --against glslang+glslang").err, &["a tool that takes SPIR-V"]);
}
