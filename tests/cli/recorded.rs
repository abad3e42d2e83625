//! Stand-ins for `dxc`, `dxopt` and `dxv` that play back what the real ones did.
//!
//! With `WAVECHECK_RECORD_DXC` naming the folder of the real ones, a test runs those and rewrites its recording.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use super::*;

/// A run is known by its command and by a checksum of what it reads, less the shader's opening comment.
const STAND_IN: &str = r#"tool=${0##*/}
case "$tool $*" in
    *--version* | *-dumpbin*) read= ;;
    dxc*) read=$(grep -v '^//' shader.hlsl) ;;
    dxopt*) read=$(cat passes.txt input.ll) ;;
    dxv*) read=$(cat output.ll) ;;
esac
run="$tool $* $(printf %s "$read" | cksum | cut -d' ' -f1)"
at=${0%/*}/../runs/$(printf %s "$run" | tr -c 'A-Za-z0-9\n' _)
if [ -n "$WAVECHECK_RECORD_DXC" ]; then
    echo "$run" > "$at.run"; echo hang > "$at.exit"
    ("$WAVECHECK_RECORD_DXC/$tool" "$@" > "$at.out" 2> "$at.err"; echo $? > "$at.exit") 2> /dev/null
fi
[ -e "$at.exit" ] || { echo "$run" >> "${0%/*}/../unrecorded"; exit 127; }
[ "$(cat "$at.exit")" = hang ] && exec sleep 600
cat "$at.out"; cat "$at.err" >&2; exit "$(cat "$at.exit")""#;

/// Opens each line of a recording that is not a program's own.
const MARK: &str = "=== ";

/// The folder of the real programs, if they are being recorded.
pub(super) fn real_dxc() -> Option<PathBuf> {
    std::env::var_os("WAVECHECK_RECORD_DXC").map(PathBuf::from)
}

/// The names of DXC's files in `corpus/found`, but those of its SPIR-V back end, whose output is no text.
pub(super) fn recorded_bugs() -> Vec<String> {
    let files = own("corpus/found").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let names = files.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name.starts_with("dxc-") && !name.starts_with("dxc-spirv-")).collect()
}

/// A sandbox whose `bin` holds the stand-ins.
pub(super) struct Recorded {
    pub sandbox: Sandbox,
    file: PathBuf,
}

impl Recorded {
    pub fn open(name: &str) -> Self {
        let recorded =
            Self { sandbox: Sandbox::new(&[("runs/.keep", "")]), file: own(&format!("tests/recorded/{name}.txt")) };
        for tool in ["dxc", "dxopt", "dxv"] {
            recorded.sandbox.script(&format!("bin/{tool}"), STAND_IN);
        }
        if real_dxc().is_none() {
            // Tests share recordings, and not all of them ask for the version.
            for file in [&own("tests/recorded/sound-under-the-same-version.txt"), &recorded.file] {
                recorded.unpack(&fs::read_to_string(file).unwrap());
            }
        }
        recorded
    }

    /// Lays out a recording for the stand-ins. It has lines `=== RUN | EXIT OUT ERR`, then each text under `=== NUMBER`.
    pub fn unpack(&self, recording: &str) {
        let parts = Vec::from_iter(format!("\n{recording}").split(&format!("\n{MARK}")).skip(1).map(String::from));
        let texts: BTreeMap<&str, &str> = parts.iter().filter_map(|part| part.split_once('\n')).collect();
        for (run, result) in parts.iter().filter(|part| !part.contains('\n')).filter_map(|line| line.split_once(" | "))
        {
            let stem = run.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let [exit, out, err] = Vec::from_iter(result.split(' '))[..] else { panic!("{result}") };
            for (extension, text) in [("exit", exit), ("out", texts[out]), ("err", texts[err])] {
                self.sandbox.write(&format!("runs/{stem}.{extension}"), text);
            }
        }
    }

    fn pack(&self) -> String {
        let files = self.sandbox.path("runs").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut runs =
            Vec::from_iter(files.filter(|path| path.extension().is_some_and(|extension| extension == "run")));
        runs.sort();
        let (mut lines, mut texts) = (Vec::new(), Vec::new());
        for path in runs {
            let read =
                |extension| String::from_utf8_lossy(&fs::read(path.with_extension(extension)).unwrap()).into_owned();
            let mut line = format!("{MARK}{} | {}", read("run").trim_end(), read("exit").trim_end());
            for text in ["out", "err"].map(read) {
                if !texts.contains(&text) {
                    texts.push(text.clone());
                }
                write!(line, " {}", texts.iter().position(|other| *other == text).unwrap()).unwrap();
            }
            lines.push(line);
        }
        lines.extend(texts.iter().enumerate().map(|(number, text)| format!("{MARK}{number}\n{text}")));
        lines.join("\n")
    }

    /// Runs a command line with the stand-ins on PATH. It must exit with `code`.
    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> Ran {
        let path = format!("{}:{}", self.sandbox.path("bin").display(), std::env::var("PATH").unwrap());
        let output = self.sandbox.command(line).env("PATH", path).output().unwrap();
        if real_dxc().is_some() {
            fs::write(&self.file, self.pack()).unwrap();
        }
        let unrecorded = fs::read_to_string(self.sandbox.path("unrecorded")).unwrap_or_default();
        assert!(unrecorded.is_empty(), "{} has no such run; see docs/ci.md:\n{unrecorded}", self.file.display());
        Ran::from(output, code, &line)
    }
}
