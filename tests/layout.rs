//! Keeps `src/` in the rows that `docs/architecture.md` lists.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folders of `src/`, from the top row to the bottom.
fn rows() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    Regex::new(r"(?m)^\| `src/(\w+)` \|").unwrap().captures_iter(&page).map(|row| row[1].to_owned()).collect()
}

/// The first step of each path that starts from the crate's root, in a file that is `depth` modules below it.
fn reached(source: &str, depth: usize) -> Vec<String> {
    let code = Vec::from_iter(source.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    // A file's tests are one module further down.
    let (own, tests) = code.split_once("mod tests {").unwrap_or((&code, ""));
    let mut steps = Vec::new();
    for (code, depth) in [(own, depth), (tests, depth + 1)] {
        let from_root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|.)")).unwrap();
        steps.extend(from_root.captures_iter(code).map(|path| path[1].to_owned()));
    }
    steps
}

#[test]
fn each_folder_of_src_has_a_row() {
    let entries = fs::read_dir(root().join("src")).unwrap();
    let mut found = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    let mut listed = [rows(), vec!["lib.rs".into(), "main.rs".into()]].concat();
    found.sort();
    listed.sort();
    assert_eq!(found, listed);
}

/// The names that `lib.rs` exports belong to no row, so they are refused too.
#[test]
fn each_row_uses_only_the_rows_below_it() {
    let rows = rows();
    let mut upward = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        for file in walkdir::WalkDir::new(root().join("src").join(row)).into_iter().map(Result::unwrap) {
            if file.path().extension().is_some_and(|extension| extension == "rs") {
                let depth = file.depth() + usize::from(file.file_name() != "mod.rs");
                let steps = reached(&fs::read_to_string(file.path()).unwrap(), depth);
                let wrong = steps.into_iter().filter(|step| !rows[at..].contains(step));
                upward.extend(wrong.map(|step| format!("{} uses crate::{step}", file.path().display())));
            }
        }
    }
    assert!(upward.is_empty(), "{}", upward.join("\n"));
}

#[test]
fn every_way_to_the_root_is_seen() {
    let source = "use crate::cli::main;\nuse crate::{Case};\nuse super::own;\nfn f() { super::super::check::f() }
                  // crate::comment\nmod tests { use super::super::own; use super::super::super::report; }";
    assert_eq!(reached(source, 2), ["cli", "{", "check", "report"]);
}
