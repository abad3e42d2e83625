//! Tells from a failed program's last words whether it crashed, and which crash it was.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::process::clipped;

/// Lines looked at, from the end. A sanitizer's report has a few hundred.
const LINES: usize = 1000;
/// Frames of the stack that tell one crash from another.
const FRAMES: usize = 3;

/// What a failed check prints. The first group says which it was.
const CHECKS: [&str; 7] = [
    r"^(?:\S+: )?(\S+:\d+:.* Assertion .* failed)",
    r"^(Assertion failed.*)",
    r"^(UNREACHABLE executed.*)",
    r"^thread '.*(panicked at \S+?):?(?:$|\s)",
    r"^SUMMARY: (\w+Sanitizer: .*)",
    r"^(\S+:\d+:\d+: runtime error):",
    r"^(terminate called.*)",
];

/// What else only a crash makes a program, or the shell around it, print.
const SIGNS: [&str; 3] = [
    r"^(==\d+==)?\s*(ERROR|WARNING): \w+Sanitizer",
    r"^(\S+: line \d+: +\d+ )?(Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception|Killed)($|  | \(core)",
    r"^Stack dump:",
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static CHECK: LazyLock<[Regex; 7]> = LazyLock::new(|| CHECKS.map(regex));
static SIGN: LazyLock<[Regex; 3]> = LazyLock::new(|| SIGNS.map(regex));
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^#\d+ +0x[0-9a-f]+ +(?:in )?([^ (][^(]*?)(?:\(| /|$| \S+:\d)"));
/// The frames that every crash passes through.
static RUNTIME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(_|(raise|abort|gsignal|pthread_kill)\b|llvm::sys::|\w*SignalHandler|PrintStackTrace|llvm::CrashRecoveryContext|LLVMErrorHandler|llvm::report_fatal_error)",
    )
});
/// Folders, addresses and process numbers, which differ from one run or machine to the next.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"[\w.~:+-]*(?:[/\\][\w.~+-]+)*[/\\](\w[\w+-]*\.\w)|\b0x[0-9a-fA-F]{6,}|==\d+==|\d+ byte\(s\) | in \d+ allocation.*",
    )
});
/// Which of the heap's checks notices a corruption is chance.
static HEAP: LazyLock<Regex> = LazyLock::new(|| regex(r"^(\w*(free|alloc|_chunk)\w*\(\): |double free|corrupted )"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"\S*[/\\]\S*|\b\d\w*"));

/// The end of what a program wrote to standard error.
pub(crate) struct LastWords(Vec<String>);

impl LastWords {
    pub fn of(stderr: &str) -> Self {
        let lines = stderr.lines().rev().map(str::trim).filter(|line| !line.is_empty());
        let mut lines: Vec<String> = lines.take(LINES).map(clipped).collect();
        lines.reverse();
        Self(lines)
    }

    /// Whether the program crashed, whatever its exit code says.
    pub fn tell_of_a_crash(&self) -> bool {
        self.0.iter().any(|line| CHECK.iter().chain(&*SIGN).any(|pattern| pattern.is_match(line)))
    }

    /// What tells this crash from the program's others: the failed check and the top of the stack, or else its last line.
    pub fn signature(&self) -> Option<String> {
        let frames = self.0.iter().filter_map(|line| Some(FRAME.captures(line)?[1].trim().to_owned()));
        let frames = frames.filter(|name| !RUNTIME.is_match(name)).take(FRAMES);
        let parts: Vec<String> = self.failed_check().into_iter().chain(frames).collect();
        if parts.is_empty() { self.last_line() } else { Some(parts.join(" < ")) }
    }

    fn failed_check(&self) -> Option<String> {
        let check = CHECK.iter().find_map(|pattern| self.0.iter().rev().find_map(|line| pattern.captures(line)))?;
        let check = INCIDENTAL.replace_all(&check[1], "$1");
        // The type of a C++ exception says little without its message.
        let what = self.0.iter().rev().find_map(|line| line.strip_prefix("what():"));
        Some(format!("{}{}", check.trim(), what.map(|what| NUMBER.replace_all(what, "_")).unwrap_or_default()))
    }

    fn last_line(&self) -> Option<String> {
        let line = self.0.iter().rfind(|line| !SIGN[1].is_match(line))?;
        Some(if HEAP.is_match(line) { "the heap is corrupt".into() } else { NUMBER.replace_all(line, "_").into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_known_by_what_stays_the_same() {
        let cases = [
            (
                "opt: /b/7/src/fold.cpp:41: void f(int): Assertion `n < 4' failed.\nAborted (core dumped)",
                "fold.cpp:41: void f(int): Assertion `n < 4' failed",
            ),
            ("thread 'main' (771) panicked at src/valid.rs:9:5:\nindex 17", "panicked at valid.rs:9:5"),
            (
                "==41==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008\n\
                 #0 0x55d0 in __asan_memcpy (/o/opt+0x1)\n#1 0x55d1 in ir::Use::get() const /b/use.h:3:1\n\
                 #2 0x55d2 in run /b/dce.c:8\nSUMMARY: AddressSanitizer: SEGV /b/use.h:3:1 in ir::Use::get()",
                "AddressSanitizer: SEGV use.h:3:1 in ir::Use::get() < ir::Use::get < run",
            ),
            (
                "terminate called after throwing an instance of 'std::out_of_range'\n  what(): no id 31",
                "terminate called after throwing an instance of 'std::out_of_range' no id _",
            ),
            ("free(): invalid pointer\nAborted", "the heap is corrupt"),
            ("bad phi %12 in /tmp/x/a.spv\nw.sh: line 2:   77 Segmentation fault      opt", "bad phi %_ in _"),
        ];
        for (said, signature) in cases {
            let words = LastWords::of(said);
            assert_eq!((words.tell_of_a_crash(), words.signature().as_deref()), (true, Some(signature)));
        }
    }

    #[test]
    fn a_refusal_may_quote_anything() {
        let said =
            "a.hlsl:3:1: error: static_assert failed\n  // Segmentation fault in old drivers\nAborted after 1 error";
        assert!(!LastWords::of(said).tell_of_a_crash());
    }
}
