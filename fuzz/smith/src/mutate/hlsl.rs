//! Mutations of HLSL text that mostly keep it valid.

use arbitrary::Unstructured;

use super::MAX_MUTATIONS;
use crate::choices::Choices;
use crate::syntax::{Edit, Kind, Source, Statement, Token};

/// Tokens that can stand in for each other.
const PEERS: [&[&str]; 11] = [
    &["+", "-", "*"],
    &["&", "|", "^"],
    &["<<", ">>"],
    &["<", "<=", ">", ">=", "==", "!="],
    &["&&", "||"],
    &["+=", "-=", "*="],
    &["min", "max"],
    &["floor", "ceil", "trunc", "round"],
    &["break", "continue"],
    &["WaveActiveSum", "WavePrefixSum", "WaveActiveMin", "WaveActiveMax", "WaveReadLaneFirst"],
    &["ddx", "ddy", "ddx_fine", "ddy_fine"],
];
const NUMBERS: [&str; 10] = ["0", "1", "2", "3", "4", "7", "31", "32", "255", "0x7fffffff"];
/// What goes before and after a statement.
const WRAPPERS: [(&str, &str); 5] = [
    ("do {", "} while (false);"),
    ("for (uint trip = 0; trip < 2; trip++) {", "}"),
    ("[loop] for (uint trip = 0; trip < 3; trip++) { if (trip != 1) {", "} }"),
    ("switch (0) { default: {", "} break; }"),
    ("[unroll] for (int trip = 1; trip > 0; trip--) {", "}"),
];

type Mutation = for<'a> fn(&Source<'a>, &mut Choices) -> Option<Edit<'a>>;

const MUTATIONS: [Mutation; 6] = [swap_token, change_number, transplant, rearrange, wrap, repeat_condition];

/// `text` with a few random changes, laid out afresh.
pub fn mutate_hlsl(input: &mut Unstructured, text: &str) -> String {
    let mut choose = Choices::new(input);
    let mut source = Source::parse(text);
    for _ in 0..choose.between(1, MAX_MUTATIONS) {
        choose.open();
        if let Some(edit) = (0..8).find_map(|_| choose.pick(&MUTATIONS)(&source, &mut choose)) {
            source = source.edited(&edit);
        }
    }
    source.to_string()
}

fn swap_token<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let infix = source.expressions().into_iter().filter_map(|expression| expression.operator);
    let others = (0..source.tokens.len()).filter(|&at| source.tokens[at].is_name() || source.text(at).ends_with('='));
    let peers = |at: usize| Some((at, *PEERS.iter().find(|peers| peers.contains(&source.text(at)))?));
    let (at, peers) = choose.any(&infix.chain(others).filter_map(peers).collect::<Vec<_>>())?;
    Some(vec![(at..at + 1, Token::all(choose.pick(peers)))])
}

/// Changes a number beside an operator; lengths and indices are left alone.
fn change_number<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let binary = source.expressions().into_iter().filter(|expression| expression.operator.is_some());
    let numbers =
        binary.flat_map(|expression| expression.operands).filter(|span| source.tokens[span.start].is_number());
    let at = choose.any(&numbers.collect::<Vec<_>>())?.start;
    Some(vec![(at..at + 1, Token::all(choose.pick(&NUMBERS)))])
}

/// Makes two operands of one operator the same, or swaps them.
fn transplant<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let binary = source.expressions().into_iter().filter(|expression| expression.operator.is_some());
    let operands = choose.any(&binary.map(|expression| expression.operands).collect::<Vec<_>>())?;
    let [first, second, ..] = &operands[..] else { return None };
    let mut edit = vec![(second.clone(), source.copy(first.clone()))];
    edit.extend(choose.percent(60).then(|| (first.clone(), source.copy(second.clone()))));
    Some(edit)
}

/// A statement of a function that declares nothing, and the statements before it in its block.
fn action<'s>(source: &'s Source, choose: &mut Choices) -> Option<(&'s Statement, &'s [Statement])> {
    let acts = |statement: &Statement| match statement.kind {
        Kind::If | Kind::Headed | Kind::Do => true,
        Kind::Simple => {
            let second = source.tokens.get(statement.keyword + 1);
            statement.span.len() > 3 && second.is_some_and(|token| !token.is_name() && token.text != "<")
        }
        _ => false,
    };
    let all =
        source.lists().into_iter().skip(1).flat_map(|list| (0..list.len()).map(move |at| (&list[at], &list[..at])));
    choose.any(&all.filter(|(statement, _)| acts(statement)).collect::<Vec<_>>())
}

/// Repeats a statement, deletes it, or moves it up by one.
fn rearrange<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let (statement, before) = action(source, choose)?;
    let (span, tokens) = (statement.span.clone(), source.copy(statement.span.clone()));
    Some(match (choose.below(3), before.last()) {
        (0, Some(previous)) => {
            vec![(previous.span.start..span.end, [tokens, source.copy(previous.span.clone())].concat())]
        }
        (1, _) => vec![(span, Vec::new())],
        _ => vec![(span, tokens.repeat(2))],
    })
}

fn wrap<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let span = action(source, choose)?.0.span.clone();
    let (open, close) = choose.pick(&WRAPPERS);
    Some(vec![(span.clone(), [Token::all(open), source.copy(span), Token::all(close)].concat())])
}

/// Puts a statement under the condition of an earlier `if`, in one arm or in both.
fn repeat_condition<'a>(source: &Source<'a>, choose: &mut Choices) -> Option<Edit<'a>> {
    let (statement, before) = action(source, choose)?;
    let earlier = before.iter().rfind(|earlier| earlier.kind == Kind::If)?;
    let head = source.copy(earlier.keyword..earlier.children.first()?.span.start);
    let arm = [Token::all(" {"), source.copy(statement.span.clone()), Token::all("}")].concat();
    let otherwise = if choose.percent(50) { [Token::all(" else"), arm.clone()].concat() } else { Vec::new() };
    Some(vec![(statement.span.clone(), [head, arm, otherwise].concat())])
}
