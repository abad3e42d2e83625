//! The reducer for HLSL, generated or written by hand.

use std::time::Instant;

use super::{ReduceError, Reducible, calls, fields, runs, shrink};
use crate::syntax::{Edit, Kind, Source, Span, Statement, Token};

const QUALIFIERS: [&str; 11] = [
    "precise",
    "const",
    "static",
    "inline",
    "in",
    "inout",
    "globallycoherent",
    "row_major",
    "column_major",
    "nointerpolation",
    "groupshared",
];
const SMALL_NUMBERS: [&str; 5] = ["0", "1", "2", "4", "8"];

type Strategy = for<'a> fn(&Source<'a>) -> Vec<Edit<'a>>;

const STRATEGIES: [Strategy; 14] = [
    fewer_threads,
    delete_runs,
    delete_statements,
    unwrap_constructs,
    delete_statements,
    calls::inline,
    calls::drop_parameters,
    fields::drop_fields,
    simplify_expressions,
    inline_variables,
    drop_decorations,
    resolve_conditionals,
    smaller_numbers,
    drop_braces,
];

/// Shrinks an HLSL source, thread count included, until no edit keeps `holds` true or `deadline`
/// passes. The result is laid out afresh, without comments.
///
/// # Errors
/// If `holds` is false of `text` itself.
pub fn reduce_hlsl(text: &str, deadline: Instant, holds: &mut dyn FnMut(&str) -> bool) -> Result<String, ReduceError> {
    let source = Source::parse(text);
    if !holds(&source.to_string()) {
        // The layout matters, as it may to `__LINE__`.
        return holds(text).then(|| text.into()).ok_or(ReduceError::NotInteresting);
    }
    Ok(shrink(source, &STRATEGIES, deadline, |_, text| holds(text)).to_string())
}

impl<'a> Reducible for Source<'a> {
    type Edit = Edit<'a>;

    fn size(&self) -> [usize; 3] {
        let statements = self.tokens.iter().filter(|token| matches!(token.text, ";" | "{") || token.is_directive());
        let weight = |token: &Token| match SMALL_NUMBERS.iter().position(|&number| number == token.text) {
            Some(rank) => rank,
            None if token.is_number() => SMALL_NUMBERS.len() + token.text.len(),
            None => 100,
        };
        [statements.count(), self.tokens.len(), self.tokens.iter().map(weight).sum()]
    }

    fn apply(&self, edit: &Edit<'a>) -> Option<Self> {
        Some(self.edited(edit))
    }
}

pub(super) fn delete<'a>(span: Span) -> Edit<'a> {
    vec![(span, Vec::new())]
}

pub(super) fn parenthesised(tokens: Vec<Token>) -> Vec<Token> {
    if tokens.len() == 1 { tokens } else { [vec![Token::spaced("(")], tokens, vec![Token::tight(")")]].concat() }
}

/// First, since it makes every later check cheaper.
fn fewer_threads<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let attributes = source.mentions(0..source.tokens.len(), "numthreads").into_iter();
    let counts =
        attributes.filter(|&at| source.text(at + 1) == "(").flat_map(|at| source.split(source.inside(at + 1), ","));
    counts.flat_map(|count| SMALL_NUMBERS[1..].iter().map(move |&n| vec![(count.clone(), Token::all(n))])).collect()
}

fn delete_runs<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let in_list = |list: &[Statement]| -> Vec<_> {
        runs(list.len(), 3).map(|run| delete(list[run.start].span.start..list[run.end - 1].span.end)).collect()
    };
    source.lists().into_iter().rev().flat_map(in_list).collect()
}

/// The name that a simple statement declares, with its initialiser if it has one.
pub(super) fn declared(source: &Source, statement: &Statement) -> Option<(usize, Option<Span>)> {
    let span = statement.keyword..statement.span.end - 1;
    let assignment = source.assignment(span.clone());
    let left = span.start..assignment.unwrap_or(span.end);
    let end = source.outermost(left.clone()).find(|&at| matches!(source.text(at), "[" | ":" | "(")).unwrap_or(left.end);
    let typed = statement.kind == Kind::Simple
        && end >= span.start + 2
        && (source.tokens[end - 2].is_name() || source.text(end - 2) == ">")
        && source.text(span.start) != "return";
    (typed && source.tokens[end - 1].is_name()).then(|| (end - 1, assignment.map(|at| at + 1..span.end)))
}

/// Deletes each statement, from the end, since uses follow declarations. A declaration that is
/// still used takes its uses along, or leaves zeros in their place.
fn delete_statements<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let simple: Vec<_> = source.statements().into_iter().filter(|statement| statement.kind == Kind::Simple).collect();
    let mut statements: Vec<_> = source
        .lists()
        .into_iter()
        .flat_map(|list| list.iter().map(|each| (each, list[list.len() - 1].span.end)))
        .collect();
    statements.sort_by_key(|(statement, _)| std::cmp::Reverse(statement.span.end));
    let mut edits = Vec::new();
    for (statement, scope_end) in statements {
        let deletion = delete(statement.span.clone());
        let uses = declared(source, statement).map(|(name, _)| source.mentions(name + 1..scope_end, source.text(name)));
        let uses = uses.unwrap_or_default();
        if !uses.is_empty() {
            let holder = |at: usize| {
                simple.get(simple.partition_point(|each| each.span.end <= at)).filter(|each| each.span.contains(&at))
            };
            let zero = |at: usize| (at..postfix_end(source, at), Token::all("0"));
            let along = |&at: &usize| holder(at).map_or_else(|| zero(at), |user| (user.span.clone(), Vec::new()));
            let zeroed =
                |&at: &usize| if holder(at).is_some_and(|user| user.keyword == at) { along(&at) } else { zero(at) };
            edits.push(deletion.iter().cloned().chain(uses.iter().map(zeroed)).collect());
            edits.push(deletion.iter().cloned().chain(uses.iter().map(along)).collect());
        }
        edits.push(deletion);
    }
    edits
}

/// The end of the members and indices that follow the name at `at`.
fn postfix_end(source: &Source, at: usize) -> usize {
    let mut end = at + 1;
    loop {
        end = match source.text(end) {
            "[" => source.after(end),
            "." if end + 1 < source.tokens.len() => end + 2,
            _ => return end,
        };
    }
}

/// Replaces a branch or loop by what is inside it.
fn unwrap_constructs<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    for statement in source.lists().into_iter().flatten() {
        let whole = statement.span.clone();
        let mut bodies: Vec<Vec<Token>> = Vec::new();
        match (statement.kind, &statement.children[..]) {
            (Kind::If, arms) => {
                bodies.extend(arms.iter().map(|arm| source.copy(arm.inner())));
                if let [then, otherwise] = arms {
                    bodies.push(source.copy(whole.start..then.span.end));
                    bodies.push(
                        [source.copy(whole.start..then.span.start), source.copy(otherwise.span.clone())].concat(),
                    );
                }
            }
            (Kind::Headed | Kind::Do, [body]) => {
                let is_for = source.text(statement.keyword) == "for" && source.text(statement.keyword + 1) == "(";
                let start = is_for.then(|| source.inside(statement.keyword + 1));
                let start = start.and_then(|header| Some(header.start..source.find(header, ";")? + 1)).unwrap_or(0..0);
                bodies.push([source.copy(start), without_jumps(source, body)].concat());
            }
            (Kind::Block, _) => bodies.push(source.copy(statement.inner())),
            (Kind::Definition, [body]) if source.text(statement.keyword) == "namespace" => {
                let uses = source.mentions(whole.end..source.tokens.len(), source.text(statement.keyword + 1));
                let unqualified = uses.into_iter().flat_map(|at| delete(at..(at + 2).min(source.tokens.len())));
                edits.push(unqualified.chain([(whole.clone(), source.copy(body.inner()))]).collect());
            }
            _ => {}
        }
        edits.extend(bodies.into_iter().map(|body| vec![(whole.clone(), body)]));
    }
    edits
}

/// The statements of a loop or switch, less the labels and jumps that would be left stranded.
fn without_jumps<'a>(source: &Source<'a>, body: &Statement) -> Vec<Token<'a>> {
    let (mut stranded, mut stack) = (Edit::new(), vec![body]);
    while let Some(statement) = stack.pop() {
        match statement.kind {
            Kind::Label => stranded.extend(delete(statement.span.clone())),
            Kind::Simple if matches!(source.text(statement.keyword), "break" | "continue") => {
                stranded.extend(delete(statement.span.start..statement.span.end - 1));
            }
            Kind::Block | Kind::If => stack.extend(&statement.children),
            _ => {}
        }
    }
    source.spliced(body.inner(), &stranded)
}

/// Replaces an expression by a constant or by one of its operands.
fn simplify_expressions<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    for expression in source.expressions() {
        let constants = ["0", "1"].map(Token::all);
        let operands = expression.operands.iter().map(|operand| source.copy(operand.clone()));
        edits.extend(constants.into_iter().chain(operands).map(|tokens| vec![(expression.span.clone(), tokens)]));
    }
    edits
}

/// Puts a variable's first value where it is read, or merges it with the assignment after it.
fn inline_variables<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    for list in source.lists() {
        for (position, statement) in list.iter().enumerate().rev() {
            let Some((name, Some(value))) = declared(source, statement) else { continue };
            let uses = source.mentions(value.end..list[list.len() - 1].span.end, source.text(name));
            let with = |tokens: Vec<Token<'a>>, uses: &[usize]| -> Edit {
                uses.iter().map(|&at| (at..at + 1, tokens.clone())).chain(delete(statement.span.clone())).collect()
            };
            let plain = parenthesised(source.copy(value.clone()));
            let ty = source.copy(statement.keyword..name);
            let cast =
                parenthesised([vec![Token::spaced("(")], ty.clone(), vec![Token::tight(")")], plain.clone()].concat());
            if uses.len() * value.len() <= 40 {
                edits.extend([with(plain.clone(), &uses), with(cast, &uses)]);
            }
            let assigns = |next: &&Statement| uses.first() == Some(&next.keyword) && next.kind == Kind::Simple;
            if let Some(next) = list[position + 1..].iter().find(assigns) {
                let inside: Vec<usize> = uses[1..].iter().copied().filter(|at| next.span.contains(at)).collect();
                let start = [ty, vec![Token::spaced(source.text(name)), Token::spaced("=")]].concat();
                edits.push([with(plain, &inside), vec![(next.keyword..next.keyword + 2, start)]].concat());
            }
        }
    }
    edits
}

/// Removes qualifiers, attributes, initialiser lists, and one of several array lengths or items.
fn drop_decorations<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let qualifiers = (0..source.tokens.len()).filter(|&at| QUALIFIERS.contains(&source.text(at))).map(|at| at..at + 1);
    let attributes = source.statements().into_iter().flat_map(|each| source.outermost(each.span.start..each.keyword));
    let mut edits: Vec<Edit> = qualifiers.chain(attributes.map(|at| at..source.after(at))).map(delete).collect();
    for statement in source.statements().into_iter().filter(|statement| statement.kind == Kind::Simple) {
        let commas = source.split(statement.keyword..statement.span.end - 1, ",").into_iter().skip(1);
        edits.extend(commas.map(|part| delete(part.start - 1..part.end)));
        let list =
            declared(source, statement).and_then(|(_, value)| value).filter(|value| source.text(value.start) == "{");
        edits.extend(list.map(|list| delete(list.start - 1..list.end)));
        // An array, or an array of resources, becomes its element.
        if let Some((name, _)) = declared(source, statement).filter(|(name, _)| source.text(name + 1) == "[") {
            let indexed = source.mentions(name..source.tokens.len(), source.text(name)).into_iter();
            edits.push(
                indexed
                    .filter(|at| source.text(at + 1) == "[")
                    .flat_map(|at| delete(at + 1..source.after(at + 1)))
                    .collect(),
            );
        }
    }
    edits
}

/// Replaces `#if … #endif` by one of its branches, or by nothing.
fn resolve_conditionals<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let (mut open, mut edits) = (Vec::<Vec<usize>>::new(), Vec::new());
    for (at, token) in source.tokens.iter().enumerate() {
        match token.text.strip_prefix('#').map_or("", str::trim_start) {
            word if word.starts_with("if") => open.push(vec![at]),
            word if word.starts_with("el") => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            word if word.starts_with("endif") => {
                let marks = [open.pop().unwrap_or_default(), vec![at]].concat();
                edits.push(delete(marks[0]..at + 1));
                edits.extend(
                    marks.windows(2).map(|pair| [delete(marks[0]..pair[0] + 1), delete(pair[1]..at + 1)].concat()),
                );
            }
            _ => {}
        }
    }
    edits
}

fn smaller_numbers<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let numbers = (0..source.tokens.len()).filter(|&at| source.tokens[at].is_number());
    numbers
        .flat_map(|at| SMALL_NUMBERS[..3].iter().map(move |&number| vec![(at..at + 1, Token::all(number))]))
        .collect()
}

/// Last, since statements are easier to delete from between braces.
fn drop_braces<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let constructs = source.statements().into_iter().filter(|each| matches!(each.kind, Kind::If | Kind::Headed));
    let bodies = constructs.flat_map(|construct| &construct.children).filter(|body| body.kind == Kind::Block);
    let lone = bodies.filter(|body| matches!(body.contents(), [only] if only.kind == Kind::Simple));
    lone.map(|body| vec![(body.span.clone(), source.copy(body.inner()))]).collect()
}
