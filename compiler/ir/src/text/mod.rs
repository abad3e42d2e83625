//! The text form, `.wir`. Printing a valid module and parsing the text gives a module that prints the same.

mod lex;
mod parse_body;
mod parse_module;
mod parse_type;
mod print;
mod print_type;

pub use lex::ParseError;
pub use parse_module::parse;
pub use print::Style;

/// The number after `wir` on the first line.
const FORMAT_VERSION: u32 = 1;

/// Whether `text` starts, comments aside, as IR text does.
pub fn is_ir_text(text: &str) -> bool {
    let mut code = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    code.next().is_some_and(|line| line.split_whitespace().next() == Some("wir"))
}

/// Reads the modules of a library, whose texts follow one another.
pub fn parse_all(text: &str) -> Result<Vec<crate::Module>, ParseError> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut starts: Vec<usize> = (0..lines.len()).filter(|&at| is_ir_text(lines[at])).skip(1).collect();
    starts.insert(0, 0);
    starts.push(lines.len());
    // Each keeps its line numbers.
    starts.windows(2).map(|own| parse(&("\n".repeat(own[0]) + &lines[own[0]..own[1]].concat()))).collect()
}
