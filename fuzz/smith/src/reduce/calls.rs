//! The HLSL reducer's edits to functions: dropping parameters, and inlining calls.

use super::hlsl::{delete, parenthesised};
use crate::syntax::{Edit, Kind, Source, Span, Statement, Token};

struct Function<'s> {
    definition: &'s Statement,
    params: Vec<Span>,
    /// The position of the `(` of each call and prototype.
    calls: Vec<usize>,
    open: usize,
}

fn functions<'s>(source: &'s Source) -> Vec<Function<'s>> {
    let definitions = source.statements().into_iter().filter(|statement| statement.kind == Kind::Definition);
    let function = |definition: &'s Statement| {
        let head = definition.keyword..definition.children.first()?.span.start;
        let open =
            source.find(head.clone(), "(").filter(|&open| open > head.start && source.text(open - 1) != "register")?;
        let named = (0..source.tokens.len()).filter(|&at| at + 1 != open && source.text(at) == source.text(open - 1));
        // A template's arguments may stand between the name and the bracket.
        let calls = named.filter_map(|at| [at + 1, at + 4].into_iter().find(|&next| source.text(next) == "("));
        Some(Function { definition, params: source.items_in(open), calls: calls.collect(), open })
    };
    definitions.filter_map(function).collect()
}

/// The position of the name in a parameter's declaration.
fn param_name(source: &Source, param: &Span) -> usize {
    let end = source.outermost(param.clone()).skip(1).find(|&at| matches!(source.text(at), "[" | ":" | "="));
    end.unwrap_or(param.end) - 1
}

pub(super) fn drop_parameters<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let (mut edits, statements) = (Vec::new(), source.statements());
    // A statement that starts with the parameter assigns to it, and goes with it.
    let without_use = |at: usize| match statements.get(statements.partition_point(|each| each.keyword < at)) {
        Some(user) if user.keyword == at && user.kind == Kind::Simple => (user.span.clone(), Vec::new()),
        _ => (at..at + 1, Token::all("0")),
    };
    for function in functions(source) {
        for (index, param) in function.params.iter().enumerate().rev() {
            let without = |&open: &usize| source.item_with_comma(open, index);
            let dropped: Edit =
                function.calls.iter().chain([&function.open]).filter_map(without).flat_map(delete).collect();
            let uses =
                source.mentions(function.definition.children[0].span.clone(), source.text(param_name(source, param)));
            edits.push(uses.into_iter().map(without_use).chain(dropped).collect());
        }
    }
    edits
}

/// Moves the body of a function with one call to that call, with arguments in place of parameters.
pub(super) fn inline<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let statements: Vec<&Statement> = source.lists().into_iter().flatten().collect();
    let inlined = |function: Function| {
        let &[open] = &function.calls[..] else { return None };
        let callers = statements.iter().filter(|statement| statement.span.contains(&open));
        let caller =
            callers.min_by_key(|statement| statement.span.len()).filter(|caller| caller.kind != Kind::Definition)?;
        let body = &function.definition.children[0];
        let mut arguments = Edit::new();
        for (param, argument) in function.params.iter().zip(source.items_in(open)) {
            let uses = source.mentions(body.inner(), source.text(param_name(source, param)));
            arguments.extend(uses.into_iter().map(|at| (at..at + 1, parenthesised(source.copy(argument.clone())))));
        }
        let last = body.children.last().filter(|last| source.text(last.keyword) == "return" && last.span.len() > 2);
        let before =
            source.spliced(body.inner().start..last.map_or(body.inner().end, |last| last.span.start), &arguments);
        let result = last.map(|last| parenthesised(source.spliced(last.keyword + 1..last.span.end - 1, &arguments)));
        let name = (0..open).rev().find(|&at| source.text(at) == source.text(function.open - 1))?;
        let call = vec![(name..source.after(open), result.unwrap_or_default())];
        let replaced = (caller.span.clone(), [before, source.spliced(caller.span.clone(), &call)].concat());
        Some([delete(function.definition.span.clone()), vec![replaced]].concat())
    };
    functions(source).into_iter().rev().filter_map(inlined).collect()
}
