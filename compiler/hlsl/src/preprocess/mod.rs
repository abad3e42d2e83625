//! The C preprocessor: directives and included files. Macros are in `macros`, `#if` arithmetic in `condition`.

mod condition;
mod macros;
mod predefined;

use std::borrow::Cow;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{File, Pos, Res, bail};
use crate::lex::{Flags, Kind, Lexer, Token, splice_lines};
use crate::{Includes, Options, limits};
use macros::Macro;

/// Headers that come with DXC, each with the feature that it is for.
const REFUSED_HEADERS: [(&str, &str); 3] = [
    ("vk/khr/cooperative_matrix.h", "cooperative matrices"),
    ("dx/linalg.h", "cooperative matrices"),
    ("vk/spirv.h", "inline SPIR-V"),
];

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    pos: Pos,
    /// One of its groups has been taken already, or the whole of it is being skipped.
    settled: bool,
    active: bool,
    seen_else: bool,
}

struct OpenFile<'a> {
    lexer: Lexer<'a>,
    path: &'a str,
    /// How many conditionals were open when the file began.
    outer_conditionals: usize,
}

struct Preprocessor<'a, 'r> {
    arena: &'a Bump,
    options: &'r Options,
    includes: &'r mut dyn Includes,
    files: &'r mut Vec<File<'a>>,
    open: Vec<OpenFile<'a>>,
    conditionals: Vec<Conditional>,
    once: FxHashSet<&'a str>,
    macros: FxHashMap<&'a str, Macro<'a>>,
    pushed_macros: FxHashMap<&'a str, Vec<Option<Macro<'a>>>>,
    /// Tokens to read before any more of the file, last first.
    pending: Vec<Token<'a>>,
    packing: Flags,
    counter: u32,
    macro_depth: usize,
    tokens_made: usize,
    bytes_read: usize,
    bytes_pasted: usize,
}

/// Preprocesses `files[0]`, adding each file it includes to `files`. The tokens end with [`Kind::End`].
pub(crate) fn run<'a>(
    arena: &'a Bump,
    files: &mut Vec<File<'a>>,
    options: &Options,
    includes: &mut dyn Includes,
) -> Res<Vec<Token<'a>>> {
    let mut tokens = Vec::with_capacity(files[0].text.len().min(limits::FILE_SIZE) / 3);
    let mut this = Preprocessor {
        arena,
        options,
        includes,
        files,
        open: Vec::new(),
        conditionals: Vec::new(),
        once: FxHashSet::default(),
        macros: FxHashMap::default(),
        pushed_macros: FxHashMap::default(),
        pending: Vec::new(),
        packing: Flags::empty(),
        counter: 0,
        macro_depth: 0,
        tokens_made: 0,
        bytes_read: 0,
        bytes_pasted: 0,
    };
    this.enter(0, Pos::START)?;
    this.define_from_options()?;
    loop {
        let mut token = this.next_expanded()?;
        token.flags |= this.packing;
        match token.text {
            ">>" => {
                tokens.push(Token { text: ">", flags: token.flags | Flags::HALF_SHIFT, ..token });
                tokens.push(Token { text: ">", flags: this.packing, ..token });
            }
            "_Pragma" => this.pragma_operator(token.pos)?,
            _ => tokens.push(token),
        }
        if token.kind == Kind::End {
            return Ok(tokens);
        }
    }
}

/// Text that lexes back to `tokens`, with their lines and `#pragma pack_matrix` state.
pub(crate) fn print(tokens: &[Token]) -> String {
    let (mut text, mut packing) = (String::new(), Flags::empty());
    let mut previous: Option<&Token> = None;
    for token in tokens {
        let new_line = previous.is_none_or(|p| token.flags.contains(Flags::LINE_START) || p.pos.file != token.pos.file);
        let repacked = packing != token.flags & Flags::PACKING;
        if previous.is_some() && (new_line || repacked || token.kind == Kind::End) {
            text.push('\n');
        }
        if repacked {
            packing = token.flags & Flags::PACKING;
            text +=
                &format!("#pragma pack_matrix({}_major)\n", if packing == Flags::ROW_MAJOR { "row" } else { "column" });
        }
        if token.kind == Kind::End {
            break;
        }
        if new_line {
            text.extend(std::iter::repeat_n(' ', (token.pos.column as usize - 1).min(MAX_INDENT)));
        } else if previous.is_some_and(|previous| needs_space(previous, token)) {
            text.push(' ');
        }
        text += token.text;
        previous = Some(token);
    }
    text
}

const MAX_INDENT: usize = 80;

fn needs_space(left: &Token, right: &Token) -> bool {
    let adjacent = left.pos.column as usize + left.text.len() == right.pos.column as usize;
    let separates = |token: &Token| matches!(token.text, "(" | ")" | "[" | "]" | "," | ";");
    !left.flags.contains(Flags::HALF_SHIFT)
        && (right.flags.contains(Flags::SPACE_BEFORE)
            || !(separates(left) || separates(right) || adjacent && (left.kind != right.kind)))
}

/// The text of `tokens`, with one space wherever they had any.
fn spell(tokens: &[Token]) -> String {
    let spaced = |(at, token): (usize, &Token)| at > 0 && token.flags.contains(Flags::SPACE_BEFORE);
    tokens.iter().enumerate().flat_map(|item| [if spaced(item) { " " } else { "" }, item.1.text]).collect()
}

/// Joins with `/` and resolves `.` and `..`, so that one file has one name for `#pragma once`.
fn join_path(folder: &str, name: &str) -> String {
    let absolute = name.starts_with(['/', '\\']) || name.as_bytes().get(1) == Some(&b':');
    let whole = if absolute || folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") };
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in whole.split(['/', '\\']).enumerate() {
        match part {
            "." => {}
            "" if at > 1 || parts.last().is_some_and(|last| !last.is_empty()) => {}
            ".." if parts.last().is_some_and(|&last| last != ".." && !last.is_empty()) => {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl<'a> Preprocessor<'a, '_> {
    fn file(&mut self) -> &mut OpenFile<'a> {
        self.open.last_mut().expect("the main file stays open")
    }

    fn enter(&mut self, index: usize, from: Pos) -> Res<()> {
        let File { path, text, .. } = self.files[index];
        self.bytes_read += text.len();
        from.within(text.len(), limits::FILE_SIZE, "the file's size in bytes")?;
        from.within(self.bytes_read, limits::TOTAL_SOURCE_SIZE, "the size in bytes of all included text")?;
        from.within(self.open.len(), limits::INCLUDE_DEPTH, "the #include depth")?;
        let text = match splice_lines(text) {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.arena.alloc_str(&text),
        };
        let lexer = Lexer::new(text, index as u32);
        self.open.push(OpenFile { lexer, path, outer_conditionals: self.conditionals.len() });
        Ok(())
    }

    fn skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| !conditional.active)
    }

    fn count_tokens(&mut self, count: usize, pos: Pos) -> Res<()> {
        self.tokens_made += count;
        pos.within(self.tokens_made, limits::TOKENS, "the number of tokens after macro expansion")
    }

    /// The next token of the files, with directives carried out.
    fn next_from_file(&mut self) -> Res<Token<'a>> {
        loop {
            let token = self.file().lexer.next()?;
            if token.kind == Kind::End {
                let outer = self.file().outer_conditionals;
                if let Some(conditional) = self.conditionals.get(outer) {
                    bail!(conditional.pos, "this conditional has no #endif");
                }
                if self.open.len() == 1 {
                    return Ok(token);
                }
                self.open.pop();
            } else if token.flags.contains(Flags::LINE_START) && token.text == "#" {
                self.directive()?;
            } else if !self.skipping() {
                self.count_tokens(1, token.pos)?;
                return Ok(token);
            }
        }
    }

    fn directive(&mut self) -> Res<()> {
        let mut line = Vec::new();
        while let Some(token) = self.file().lexer.next_on_line()? {
            line.push(token);
        }
        let Some((name, rest)) = line.split_first() else { return Ok(()) };
        let pos = name.pos;
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let outer_skipped = self.skipping();
                let active = !outer_skipped && self.test(name, rest)?;
                self.conditionals.push(Conditional { pos, settled: active || outer_skipped, active, seen_else: false });
            }
            "elif" | "else" | "endif" => self.continue_conditional(name, rest)?,
            _ if self.skipping() => {}
            "define" => self.define(rest, pos)?,
            "undef" => self.set_macro(macro_name(rest, pos)?, None),
            "include" => self.include(rest, pos)?,
            "pragma" => self.pragma(rest),
            "error" => bail!(pos, "#error {}", spell(rest)),
            "line" => self.renumber(rest, pos)?,
            "warning" | "ident" => {}
            _ if name.kind == Kind::Number => self.renumber(&line, pos)?,
            other => bail!(pos, "unknown directive #{other}"),
        }
        Ok(())
    }

    fn test(&mut self, directive: &Token<'a>, rest: &[Token<'a>]) -> Res<bool> {
        match directive.text {
            "ifdef" => Ok(self.is_defined(macro_name(rest, directive.pos)?)),
            "ifndef" => Ok(!self.is_defined(macro_name(rest, directive.pos)?)),
            _ => self.condition(rest, directive.pos),
        }
    }

    fn continue_conditional(&mut self, directive: &Token<'a>, rest: &[Token<'a>]) -> Res<()> {
        let ours = self.conditionals.len() > self.file().outer_conditionals;
        let Some(mut conditional) = self.conditionals.pop().filter(|_| ours) else {
            bail!(directive.pos, "#{} has no #if", directive.text);
        };
        if directive.text == "endif" {
            return Ok(());
        }
        if conditional.seen_else {
            bail!(directive.pos, "#{} comes after #else", directive.text);
        }
        conditional.seen_else = directive.text == "else";
        conditional.active = !conditional.settled && (conditional.seen_else || self.test(directive, rest)?);
        conditional.settled |= conditional.active;
        self.conditionals.push(conditional);
        Ok(())
    }

    fn renumber(&mut self, rest: &[Token<'a>], pos: Pos) -> Res<()> {
        let words = self.expand_all(rest, pos)?;
        let Some(Ok(line)) = words.first().map(|token| token.text.parse::<u32>()) else {
            bail!(pos, "#line needs a line number");
        };
        let file = &mut self.files[pos.file as usize];
        let given = words.get(1).map(|name| &*self.arena.alloc_str(&name.text.trim_matches('"').replace("\\\\", "\\")));
        let path = given.unwrap_or(file.named_line(pos.line).0);
        file.renumberings.insert(pos.line.saturating_add(1), (path, line));
        Ok(())
    }

    /// Finds the file that the operand of `#include` or `__has_include` names.
    fn find_include(&mut self, operand: &[Token<'a>], pos: Pos) -> Res<Result<crate::SourceFile, String>> {
        let literal = operand.first().is_some_and(|token| token.kind != Kind::Word);
        let text = if literal { spell(operand) } else { spell(&self.expand_all(operand, pos)?) };
        let name = text.strip_prefix(['"', '<']).and_then(|rest| Some(&rest[..rest.find(['"', '>'])?]));
        let Some(name) = name else { bail!(pos, "expected \"FILE\" or <FILE>") };
        let includers =
            self.open.iter().rev().map(|file| file.path.rfind(['/', '\\']).map_or("", |at| &file.path[..=at]));
        let mut folders: Vec<&str> = includers.collect();
        let angled = if text.starts_with('<') { folders.len() } else { 0 };
        folders.extend(self.options.include_dirs.iter().map(String::as_str));
        folders.rotate_left(angled);
        folders.dedup();
        let mut paths = folders.iter().map(|folder| {
            join_path(folder.strip_suffix(['/', '\\']).filter(|f| !f.is_empty()).unwrap_or(folder), name)
        });
        Ok(paths.find_map(|path| self.includes.read(&path)).ok_or_else(|| name.to_owned()))
    }

    fn include(&mut self, operand: &[Token<'a>], directive: Pos) -> Res<()> {
        let pos = operand.first().map_or(directive, |token| token.pos);
        let found = match self.find_include(operand, pos)? {
            Ok(found) => found,
            Err(name) if let Some((_, feature)) = REFUSED_HEADERS.iter().find(|row| row.0 == name) => {
                return Err(pos.unsupported(format_args!("`{name}` ({feature})")));
            }
            Err(name) => bail!(pos, "cannot find the included file `{name}`; -I adds a folder to look in"),
        };
        if self.once.contains(join_path("", &found.path).as_str()) {
            return Ok(());
        }
        // Even an empty file costs something, or a few that include each other twice would never finish.
        self.count_tokens(INCLUDE_COST, pos)?;
        let known = self.files.iter().position(|file| file.path == found.path);
        let index = known.unwrap_or_else(|| {
            let text = self.arena.alloc_str(found.text.trim_start_matches('\u{feff}'));
            self.files.push(File::new(self.arena.alloc_str(&found.path), text));
            self.files.len() - 1
        });
        self.enter(index, pos)
    }

    fn pragma(&mut self, words: &[Token<'a>]) {
        let argument = words.get(2).map_or("", |token| token.text.trim_matches('"'));
        match words.first().map_or("", |token| token.text) {
            "once" => {
                let path = join_path("", self.file().path);
                self.once.insert(self.arena.alloc_str(&path));
            }
            "pack_matrix" if argument == "row_major" => self.packing = Flags::ROW_MAJOR,
            "pack_matrix" if argument == "column_major" => self.packing = Flags::COLUMN_MAJOR,
            "push_macro" => self.pushed_macros.entry(argument).or_default().push(self.macros.get(argument).copied()),
            "pop_macro" => {
                if let Some(definition) = self.pushed_macros.get_mut(argument).and_then(Vec::pop) {
                    self.set_macro(argument, definition);
                }
            }
            _ => {}
        }
    }

    fn pragma_operator(&mut self, pos: Pos) -> Res<()> {
        let [open, text, close] = [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?];
        if (open.text, text.kind, close.text) != ("(", Kind::String, ")") {
            bail!(pos, "_Pragma needs a string in parentheses");
        }
        let words = self.lex_text(&text.text[1..text.text.len() - 1].replace("\\\"", "\""), pos)?;
        self.pragma(&words);
        Ok(())
    }

    /// The tokens of text that is in no file; they all stand at `pos`.
    fn lex_text(&mut self, text: &str, pos: Pos) -> Res<Vec<Token<'a>>> {
        self.bytes_pasted += text.len();
        pos.within(self.bytes_pasted, limits::PASTED_BYTES, "the size in bytes of text made by macros")?;
        let (mut lexer, mut tokens) = (Lexer::new(self.arena.alloc_str(text), pos.file), Vec::new());
        loop {
            let token = lexer.next().map_err(|problem| pos.invalid(problem.message))?;
            if token.kind == Kind::End {
                return Ok(tokens);
            }
            tokens.push(Token { pos, flags: token.flags - Flags::LINE_START, ..token });
        }
    }
}

/// What one `#include` counts towards [`limits::TOKENS`].
const INCLUDE_COST: usize = 64;

fn macro_name<'a>(rest: &[Token<'a>], pos: Pos) -> Res<&'a str> {
    match rest.first() {
        Some(token) if token.kind == Kind::Word => Ok(token.text),
        other => bail!(other.map_or(pos, |token| token.pos), "expected a macro name"),
    }
}
