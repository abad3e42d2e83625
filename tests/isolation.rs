//! Passes that panic, overflow the stack, hang or deny their changes are findings, and a campaign outlives them.
//!
//! Worker processes are the running executable, so this test is also a `wavecheck` with those passes added.

use std::fs::File;
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::Duration;

use serde_json::Value;
use wavecheck::ir::{Module, Op};
use wavecheck::passes::{Context, Pass, PassError};

const AS_WAVECHECK: &str = "ISOLATION_TEST_AS_WAVECHECK";
const ALIVE: &str = "alive";
const SHADER: &str =
    "RWStructuredBuffer<uint> Out; [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = i + 7; }";

struct Broken(&'static str, fn(&mut Module));

impl Pass for Broken {
    fn name(&self) -> &str {
        self.0
    }

    fn summary(&self) -> &str {
        "Goes wrong."
    }

    fn run(&self, module: &mut Module, _: &Context) -> Result<bool, PassError> {
        self.1(module);
        Ok(false)
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box([recurse(depth + 1); 256])[0] } else { depth }
}

/// It holds a lock for as long as its process lives.
fn hang(_: &mut Module) {
    let alive = File::create(ALIVE).unwrap();
    alive.lock_shared().unwrap();
    loop {
        std::thread::park();
    }
}

fn subtract_instead(module: &mut Module) {
    for function in module.functions.values_mut() {
        let sums: Vec<_> = function.all_insts().into_iter().filter(|&inst| function[inst].op == Op::IAdd).collect();
        sums.into_iter().for_each(|inst| function[inst].op = Op::ISub);
    }
}

/// Each pass, with the kind of its finding and a part of the message.
static BROKEN: [(Broken, &str, &str); 4] = [
    (Broken("panics", |_| panic!("on purpose")), "crash", "on purpose"),
    (Broken("overflows", |_| _ = recurse(0)), "crash", "stack"),
    (Broken("hangs", hang), "crash", "time limit"),
    (Broken("lies", subtract_instead), "value", ""),
];
static PASSES: [&dyn Pass; 4] = [&BROKEN[0].0, &BROKEN[1].0, &BROKEN[2].0, &BROKEN[3].0];

fn each_is_a_finding_and_campaigns_go_on() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.hlsl"), SHADER).unwrap();
    let run = |line: String| -> Value {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args(line.split(' ')).env(AS_WAVECHECK, "1").current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    for (Broken(pass, _), kind, message) in &BROKEN {
        let options = format!("--passes inline,{pass},dce --timeout 2s --json");
        let finding = &run(format!("check a.hlsl {options}"))["findings"][0];
        assert_eq!((&finding["pass"], &finding["kind"]), (&(*pass).into(), &(*kind).into()));
        assert!(finding["message"].as_str().unwrap().contains(message), "{finding}");
        if *kind == "crash" {
            let campaign = run(format!("fuzz --seeds 0..2 --reduce-time 1s --out {pass} {options}"));
            assert_eq!((&campaign["programs"], &campaign["findings"][0]["hits"]), (&2.into(), &2.into()), "{campaign}");
        }
    }
}

fn a_busy_worker_ends_with_its_parent() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.hlsl"), SHADER).unwrap();
    let is_alive = || File::open(folder.path().join(ALIVE)).is_ok_and(|alive| alive.try_lock().is_err());
    let comes_to = |wanted: bool| {
        (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            is_alive() == wanted
        })
    };
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args("check a.hlsl --passes hangs --timeout 5m".split(' ')).env(AS_WAVECHECK, "1").current_dir(&folder);
    let mut parent = command.spawn().unwrap();
    let started = comes_to(true);
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert!(started && comes_to(false));
}

fn main() -> ExitCode {
    if std::env::var_os(AS_WAVECHECK).is_some() {
        return wavecheck::main(&PASSES);
    }
    let trial = |name: &str, test: fn()| {
        libtest_mimic::Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let tests = vec![
        trial("each_is_a_finding_and_campaigns_go_on", each_is_a_finding_and_campaigns_go_on),
        trial("a_busy_worker_ends_with_its_parent", a_busy_worker_ends_with_its_parent),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
