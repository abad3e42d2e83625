//! The `RUN`, `REQUIRES` and `UNSUPPORTED` lines of a test written for LLVM's lit.
//!
//! The model stands in for a DirectX or a Vulkan device with every optional feature and no known bugs, fed by DXC.
//! So `XFAIL` lines, which list the bugs of other devices, are not read.

use std::iter::Peekable;

use regex_lite::Regex;

use crate::sys::{Error, Result, bail};

/// The names in conditions that stand for a platform, not for a feature.
const PLATFORMS: [&str; 5] = ["DirectX", "Vulkan", "Metal", "Clang", "DXC"];
/// `!` and `(` nested in one condition.
const NESTING_LIMIT: usize = 100;

/// The values of each `key:` line, with continued lines joined.
fn lines(text: &str, key: &str) -> Vec<String> {
    let mut values: Vec<String> = Vec::new();
    for (_, value) in text.lines().filter_map(|line| line.split_once(&format!("{key}:"))) {
        match values.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => last.replace_range(last.len() - 1.., value.trim_end()),
            None => values.push(value.trim().into()),
        }
    }
    values
}

/// The first of `apis` on which the test can run.
pub(super) fn api(text: &str, apis: &[&'static str]) -> Result<Option<&'static str>> {
    for &api in apis {
        let mut runs = true;
        for (key, wanted) in [("REQUIRES", true), ("UNSUPPORTED", false)] {
            for condition in lines(text, key).iter().flat_map(|line| line.split(',')) {
                runs &= holds(condition, api, wanted)? == wanted;
            }
        }
        if runs {
            return Ok(Some(api));
        }
    }
    Ok(None)
}

/// The wave size that a `REQUIRES: WaveSize_N` line asks for.
pub(super) fn wave_size(text: &str) -> Option<u32> {
    let required = lines(text, "REQUIRES").join(" ");
    required
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .find_map(|name| name.strip_prefix("WaveSize_")?.parse().ok())
}

/// The words of each `RUN` line, with its `%if` resolved.
pub(super) fn commands(text: &str, api: &str) -> Result<Vec<Vec<String>>> {
    let conditional = Regex::new(r"%if (.*?) %\{(.*?)%\}(?:\s*%else\s*%\{(.*?)%\})?").map_err(Error::new)?;
    let resolve = |mut line: String| {
        while let Some(found) = conditional.captures(&line) {
            let arm = found.get(if holds(&found[1], api, false)? { 2 } else { 3 });
            line = line.replacen(&found[0], arm.map_or("", |arm| arm.as_str()), 1);
        }
        shlex::split(&line).ok_or_else(|| Error::new(format!("`RUN: {line}` has an unclosed quote")))
    };
    lines(text, "RUN").into_iter().map(resolve).collect()
}

/// Evaluates a condition on `api`. `others` is the value of each name that is not a platform.
fn holds(condition: &str, api: &str, others: bool) -> Result<bool> {
    let spaced =
        ["(", ")", "!", "&&", "||"].iter().fold(condition.to_owned(), |text, op| text.replace(op, &format!(" {op} ")));
    let value = |name: &str| if PLATFORMS.contains(&name) { name == api || name == "DXC" } else { others };
    let mut parser = Condition { tokens: spaced.split_whitespace().peekable(), value: &value };
    match (parser.any(0), parser.tokens.next()) {
        (Some(result), None) => Ok(result),
        _ => bail!("cannot read the condition `{}`", condition.trim()),
    }
}

struct Condition<'a> {
    tokens: Peekable<std::str::SplitWhitespace<'a>>,
    value: &'a dyn Fn(&str) -> bool,
}

impl Condition<'_> {
    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut result = self.all(depth)?;
        while self.tokens.next_if_eq(&"||").is_some() {
            result |= self.all(depth)?;
        }
        Some(result)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut result = self.term(depth)?;
        while self.tokens.next_if_eq(&"&&").is_some() {
            result &= self.term(depth)?;
        }
        Some(result)
    }

    fn term(&mut self, depth: usize) -> Option<bool> {
        match self.tokens.next().filter(|_| depth < NESTING_LIMIT)? {
            "!" => self.term(depth + 1).map(|value| !value),
            "(" => self.any(depth + 1).filter(|_| self.tokens.next() == Some(")")),
            name => Some((self.value)(name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_choose_the_api() {
        let cases = [
            ("# REQUIRES: Half, Int64 && (!Vulkan || Atomics)\n# UNSUPPORTED: WARP && DXC", Some("DirectX")),
            ("# UNSUPPORTED: !Vulkan", Some("Vulkan")),
            ("# UNSUPPORTED: Metal || DirectX\n# XFAIL: *", Some("Vulkan")),
            ("# REQUIRES: Metal", None),
        ];
        for (text, expected) in cases {
            assert_eq!(api(text, &["DirectX", "Vulkan"]), Ok(expected), "{text}");
        }
        assert!(api("# REQUIRES: (Half", &["Vulkan"]).is_err());
    }

    #[test]
    fn run_lines_are_joined_and_resolved() {
        let text = "# RUN: cc %if Vulkan %{ -a %} %else %{ -b %} \\\n# RUN: 'x y'";
        assert_eq!(commands(text, "Vulkan").unwrap(), [["cc", "-a", "x y"]]);
        assert_eq!(commands(text, "DirectX").unwrap(), [["cc", "-b", "x y"]]);
    }
}
