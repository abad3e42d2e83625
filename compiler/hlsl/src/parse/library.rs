//! The little of C++'s library that DXC has built in, as source text.

use std::borrow::Cow;

use crate::error::Res;
use crate::lex::{Kind, Lexer, Token};

const IS_SAME: &str = "namespace std {
    template <typename A, typename B> struct is_same { static const bool value = false; };
    template <typename A> struct is_same<A, A> { static const bool value = true; };
}";

/// A shader's tokens, after those of what it uses of the library and does not define itself.
pub(super) fn before<'a, 't>(tokens: &'t [Token<'a>]) -> Res<Cow<'t, [Token<'a>]>> {
    let first_use = tokens.iter().position(|token| token.text == "is_same");
    if !first_use.is_some_and(|at| at >= 2 && [tokens[at - 2].text, tokens[at - 1].text] == ["std", "::"]) {
        return Ok(tokens.into());
    }
    let mut lexer = Lexer::new(IS_SAME, 0);
    let library =
        std::iter::from_fn(|| lexer.next().map(|token| (token.kind != Kind::End).then_some(token)).transpose());
    library.chain(tokens.iter().copied().map(Ok)).collect()
}
