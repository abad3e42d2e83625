//! Outside tools that crash, hang, shout or write nonsense.

use std::process::Stdio;
use std::time::Duration;

use super::*;

fn with_tool(body: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("tmp/.keep", "")]);
    sandbox.script("tool", body);
    sandbox
}

const AGAINST: &str = "--against './tool {spirv} {out}'";

fn finding_of(body: &str) -> Value {
    with_tool(body).json(1, &format!("check a.hlsl {AGAINST}"))["findings"][0].take()
}

#[test]
fn a_crash_is_a_crash_behind_a_wrapper_or_a_sanitizer() {
    let crashes = [
        "sh -c 'kill -SEGV $$'; exit $?",
        "exit 134",
        "sh -c 'kill -SEGV $$' || exit 1",
        "echo '==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010' >&2; exit 1",
        "echo 'fold.cpp:3:9: runtime error: shift exponent 40 is too large' >&2; exit 1",
        "echo \"thread 'main' panicked at src/back.rs:1:1:\" >&2; exit 101",
    ];
    for body in crashes {
        assert_eq!(finding_of(body)["kind"], "crash", "{body}");
    }
    with_tool("echo 'error: no' >&2; exit 255").run(3, &format!("check a.hlsl {AGAINST}"));
    assert_has(&with_tool("./absent").run(2, &format!("check a.hlsl {AGAINST}")).err, &["does not start"]);
}

#[test]
fn a_known_crash_hides_no_other_with_the_same_signal() {
    let sandbox = with_tool("sed \"s/PID/$$/\" words >&2; kill -ABRT $$");
    let crashes = [
        "opt: /tmp/PID/fold.cpp:41: Assertion `a' failed.",
        "opt: /tmp/PID/fold.cpp:97: Assertion `b' failed.",
        "Stack dump:\n#0 0x7fPID in abort\n#1 0x55PID in Fold::run()",
        "Stack dump:\n#0 0x7fPID in abort\n#1 0x55PID in Licm::run()",
        "no block PID",
        "",
    ];
    for (known, words) in crashes.iter().enumerate() {
        sandbox.write("words", words);
        sandbox.run(1, &format!("check a.hlsl {AGAINST} --out {known}"));
        for (other, words) in crashes.iter().enumerate() {
            sandbox.write("words", words);
            sandbox.run(i32::from(other != known), &format!("check a.hlsl {AGAINST} --known {known}"));
        }
    }
}

#[test]
fn output_that_is_cut_short_or_no_module_is_invalid() {
    let outputs = [
        r#"head -c 202 "$1""#,
        r#"head -c 20 "$1""#,
        r#"head -c $(($(wc -c < "$1") - 4)) "$1""#,
        r#"tail -c +5 "$1""#,
        "true",
        "echo all done",
        "echo 'OpCapability Shader'",
        r#"printf 'target datalayout = "e"\ndefine void @main() {\n'"#,
    ];
    for output in outputs {
        assert_eq!(finding_of(&format!("{output} > \"$2\""))["kind"], "invalid", "{output}");
    }
}

#[test]
fn little_is_kept_of_what_a_tool_prints() {
    let shout = "head -c 5000000 /dev/zero | tr '\\0' x >&2";
    let sandbox = with_tool(&format!("{shout}; kill -SEGV $$"));
    let finding = sandbox.json(1, &format!("check a.hlsl {AGAINST}"))["findings"][0].take();
    assert!(sandbox.read(finding["file"].as_str().unwrap()).len() < 20_000);
    assert!(with_tool(&format!("{shout}; exit 1")).run(3, &format!("check a.hlsl {AGAINST}")).out.len() < 2000);
}

/// Whether `holds` comes true, long before the hung tool's time is up.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..2000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        holds()
    })
}

#[cfg(target_os = "linux")]
#[test]
fn an_interruption_ends_a_hung_tool_with_its_children_and_leaves_no_files() {
    let runs = [
        ("INT", "check a.hlsl"),
        ("INT", "check a.hlsl --in-process"),
        ("INT", "fuzz --seeds 0..9 --jobs 1 --out c"),
        ("TERM", "reduce a.hlsl"),
        ("KILL", "check a.hlsl"),
    ];
    for (signal, line) in runs {
        let sandbox = with_tool("timeout 50 sh -c 'echo $$ > new; mv new pid; exec sleep 50'; exit 1");
        let mut command = sandbox.command(&format!("{line} --timeout 1m {AGAINST}"));
        let mut child =
            command.env("TMPDIR", sandbox.path("tmp")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        assert!(eventually(|| sandbox.path("pid").exists()), "{line}");
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        assert!(eventually(|| child.try_wait().unwrap().is_some()), "{line} goes on");
        assert!(!child.wait().unwrap().success(), "{line}");
        // A process that has ended has no program, even before it is reaped.
        let program = PathBuf::from(format!("/proc/{}/exe", sandbox.read("pid").trim()));
        assert!(eventually(|| !program.exists()), "{line} leaves its tool running");
        assert!(eventually(|| sandbox.path("tmp").read_dir().unwrap().count() == 1), "{line} leaves files");
        if line.starts_with("fuzz") {
            assert_has(&sandbox.read("c/campaign.json"), &[r#""done": []"#, r#""entries": []"#]);
        }
    }
}

/// A sanitizer reserves far more than the limit as it starts.
#[cfg(target_os = "linux")]
#[test]
fn the_memory_limit_is_on_what_a_tool_fills_and_not_on_what_it_reserves() {
    let check = format!("check a.hlsl --memory-limit 512 --timeout 1m {AGAINST}");
    with_tool(r#"sleep 0.1; [ "$(ulimit -d)" = "$(ulimit -H -d)" ] && [ "$(ulimit -d)" != 524288 ] && cp "$1" "$2""#)
        .run(0, &check);
    let greedy = with_tool("head -c 1000000000 /dev/zero | tail -c 900000000 > /dev/null").run(1, &check);
    assert_has(&greedy.out, &["crash", "more than 512 MiB"]);
}
