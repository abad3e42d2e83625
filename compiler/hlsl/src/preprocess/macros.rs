//! Macro definition and expansion.

use super::{Preprocessor, macro_name, spell};
use crate::error::{Pos, Res, bail};
use crate::lex::{Flags, Kind, Token};
use crate::limits;

#[derive(Clone, Copy)]
pub(super) struct Macro<'a> {
    /// `None` for an object-like macro.
    params: Option<&'a [&'a str]>,
    variadic: bool,
    body: &'a [Token<'a>],
    expanding: bool,
}

const POSITION_FLAGS: Flags = Flags::LINE_START.union(Flags::SPACE_BEFORE);

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define_from_options(&mut self) -> Res<()> {
        for (name, value) in &self.options.defines {
            let tokens = self.lex_text(&format!("{name} {value}"), Pos::START)?;
            let in_option = |message| Pos::START.invalid(format_args!("option -D {name}: {message}"));
            self.define(&tokens, Pos::START).map_err(|problem| in_option(problem.message))?;
        }
        Ok(())
    }

    pub(super) fn define(&mut self, line: &[Token<'a>], pos: Pos) -> Res<()> {
        let name = macro_name(line, pos)?;
        let (mut body, mut params, mut variadic) = (&line[1..], None, false);
        if body.first().is_some_and(|open| open.text == "(" && !open.flags.contains(Flags::SPACE_BEFORE)) {
            let Some(close) = body.iter().position(|token| token.text == ")") else {
                bail!(body[0].pos, "the parameters of macro `{name}` are never closed");
            };
            let mut names = Vec::new();
            for param in body[1..close].split(|token| token.text == ",").filter(|_| close > 1) {
                match param {
                    [dots] if dots.text == "..." && !variadic => names.push("__VA_ARGS__"),
                    [word] if word.kind == Kind::Word && !variadic => names.push(word.text),
                    [word, dots] if word.kind == Kind::Word && dots.text == "..." => names.push(word.text),
                    _ => bail!(param.first().unwrap_or(&body[0]).pos, "expected a macro parameter"),
                }
                variadic = param.last().is_some_and(|token| token.text == "...");
            }
            pos.within(names.len(), limits::MACRO_PARAMETERS, "the number of macro parameters")?;
            (params, body) = (Some(&*self.arena.alloc_slice_copy(&names)), &body[close + 1..]);
        }
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|token| token.text == "##") {
            bail!(paste.pos, "`##` cannot begin or end a macro");
        }
        self.count_tokens(line.len(), pos)?;
        self.macros.insert(name, Macro { params, variadic, body: self.arena.alloc_slice_copy(body), expanding: false });
        Ok(())
    }

    pub(super) fn set_macro(&mut self, name: &'a str, definition: Option<Macro<'a>>) {
        match definition {
            Some(definition) => self.macros.insert(name, definition),
            None => self.macros.remove(name),
        };
    }

    pub(super) fn is_defined(&mut self, name: &str) -> bool {
        self.macros.contains_key(name) || self.predefined(name, Pos::START).is_some()
    }

    /// The next token, unexpanded. One that names a macro now being expanded is marked never to expand.
    pub(super) fn next_raw(&mut self) -> Res<Token<'a>> {
        loop {
            let Some(mut token) = self.pending.pop() else { return self.next_from_file() };
            let definition =
                matches!(token.kind, Kind::Word | Kind::EndOfMacro).then(|| self.macros.get_mut(token.text));
            match (token.kind, definition.flatten()) {
                (Kind::EndOfMacro, Some(definition)) => definition.expanding = false,
                (Kind::EndOfMacro, None) => {}
                (_, definition) => {
                    if definition.is_some_and(|definition| definition.expanding) {
                        token.flags |= Flags::NO_EXPAND;
                    }
                    return Ok(token);
                }
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Res<Token<'a>> {
        loop {
            let token = self.next_raw()?;
            if token.kind != Kind::Word || token.flags.contains(Flags::NO_EXPAND) {
                return Ok(token);
            }
            let Some(&definition) = self.macros.get(token.text) else {
                if matches!(token.text, "__has_feature" | "__has_extension") {
                    return self.feature_test(token);
                }
                let Some(value) = self.predefined(token.text, token.pos) else { return Ok(token) };
                self.counter += u32::from(token.text == "__COUNTER__");
                let value = self.lex_text(&value, token.pos)?;
                return Ok(value.first().map_or(token, |&value| Token { flags: token.flags, ..value }));
            };
            let mut arguments = Vec::new();
            if definition.params.is_some() {
                let next = self.next_raw()?;
                if next.text != "(" {
                    self.pending.push(next);
                    return Ok(token);
                }
                arguments = self.arguments(&token, &definition)?;
            }
            let mut expansion = self.substitute(&definition, &arguments, token.pos)?;
            if let Some(first) = expansion.first_mut() {
                first.flags = (first.flags - POSITION_FLAGS) | (token.flags & POSITION_FLAGS);
            }
            if let Some(definition) = self.macros.get_mut(token.text) {
                definition.expanding = true;
            }
            self.pending.push(Token { kind: Kind::EndOfMacro, ..token });
            self.pending.extend(expansion.into_iter().rev());
        }
    }

    /// Makes `tokens` the whole of the input, up to an [`Kind::End`] that the caller must read.
    pub(super) fn push_input(&mut self, tokens: &[Token<'a>], pos: Pos) {
        self.pending.push(Token { text: "", pos, kind: Kind::End, flags: Flags::empty() });
        self.pending.extend(tokens.iter().rev());
    }

    /// Expands `tokens` on their own.
    pub(super) fn expand_all(&mut self, tokens: &[Token<'a>], pos: Pos) -> Res<Vec<Token<'a>>> {
        self.macro_depth += 1;
        pos.within(self.macro_depth, limits::MACRO_DEPTH, "the nesting of macro calls")?;
        self.count_tokens(tokens.len(), pos)?;
        self.push_input(tokens, pos);
        let mut expanded = Vec::with_capacity(tokens.len());
        loop {
            let token = self.next_expanded()?;
            if token.kind == Kind::End {
                self.macro_depth -= 1;
                return Ok(expanded);
            }
            expanded.push(token);
        }
    }

    fn arguments(&mut self, name: &Token<'a>, definition: &Macro<'a>) -> Res<Vec<Vec<Token<'a>>>> {
        let wanted = definition.params.map_or(0, <[_]>::len);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        // A directive among the arguments may itself call a macro.
        self.macro_depth += 1;
        name.pos.within(self.macro_depth, limits::MACRO_DEPTH, "the nesting of macro calls")?;
        loop {
            let mut token = self.next_raw()?;
            match token.text {
                _ if token.kind == Kind::End => bail!(name.pos, "the call of macro `{}` is never closed", name.text),
                ")" if depth == 0 => break,
                "," if depth == 0 && !(definition.variadic && arguments.len() + 1 == wanted) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            token.flags -= Flags::LINE_START;
            current.push(token);
        }
        self.macro_depth -= 1;
        if wanted > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        if definition.variadic && arguments.len() + 1 == wanted {
            arguments.push(Vec::new());
        }
        if arguments.len() != wanted {
            bail!(name.pos, "macro `{}` takes {wanted} arguments, not {}", name.text, arguments.len());
        }
        Ok(arguments)
    }

    /// The macro's body with its parameters replaced and `#` and `##` carried out.
    fn substitute(&mut self, definition: &Macro<'a>, arguments: &[Vec<Token<'a>>], pos: Pos) -> Res<Vec<Token<'a>>> {
        let params = definition.params.unwrap_or_default();
        let param = |token: &Token| params.iter().position(|&name| name == token.text);
        let legacy = !arguments.is_empty() && self.options.has("flegacy-macro-expansion");
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut out: Vec<Token> = Vec::with_capacity(definition.body.len());
        let mut body = definition.body.iter().peekable();
        // Whether a `##` precedes this piece, and whether its left operand has any token.
        let (mut paste, mut has_left) = (false, false);
        self.count_tokens(1, pos)?;
        while let Some(token) = body.next() {
            if token.text == "##" {
                paste = true;
                continue;
            }
            let stringified = body.next_if(|next| token.text == "#" && param(next).is_some()).and_then(param);
            let unexpanded = !legacy && (paste || body.peek().is_some_and(|next| next.text == "##"));
            let single;
            let piece: &[Token] = match (stringified, param(token)) {
                (Some(index), _) => {
                    let text = spell(&arguments[index]).replace('\\', "\\\\").replace('"', "\\\"");
                    &self.lex_text(&format!("\"{text}\""), pos)?
                }
                (None, Some(index)) if unexpanded => &arguments[index],
                (None, Some(index)) => match &mut expanded[index] {
                    Some(tokens) => tokens,
                    empty => empty.insert(self.expand_all(&arguments[index], pos)?),
                },
                (None, None) => {
                    single = [Token { pos, ..*token }];
                    &single
                }
            };
            self.count_tokens(piece.len(), pos)?;
            let variadic = definition.variadic && param(token) == Some(params.len() - 1);
            let left = out.last().copied().filter(|_| paste && has_left);
            match (left, piece) {
                // `, ## __VA_ARGS__` drops the comma when there are no such arguments.
                (Some(comma), []) if variadic && comma.text == "," => out.truncate(out.len() - 1),
                (Some(left), [right, rest @ ..]) if !(variadic && left.text == ",") => {
                    out.pop();
                    let pasted = self.lex_text(&[left.text, right.text].concat(), pos)?;
                    out.extend(pasted.into_iter().map(|made| Token { flags: left.flags & POSITION_FLAGS, ..made }));
                    out.extend(rest);
                }
                (_, [first, rest @ ..]) => {
                    out.push(Token {
                        flags: (first.flags - POSITION_FLAGS) | (token.flags & Flags::SPACE_BEFORE),
                        ..*first
                    });
                    out.extend(rest);
                }
                (_, []) => {}
            }
            has_left = !piece.is_empty() || paste && has_left;
            paste = false;
        }
        Ok(out)
    }
}
