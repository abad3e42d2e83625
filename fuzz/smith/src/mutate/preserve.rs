//! Changes to HLSL text that keep its meaning, so that a real shader gives any number of valid programs.

use std::collections::BTreeSet;

use arbitrary::Unstructured;

use crate::choices::Choices;
use crate::hlsl::generate_block;
use crate::seed_bytes;
use crate::syntax::{Edit, Kind, Source, Span, Statement, Token};

const MOST_CHANGES: u32 = 8;

/// The same in every lane, unknown until the shader runs, and to be had in any stage with no new resource.
const UNKNOWN: &str = "WaveGetLaneCount()";
/// False for every wave size, which is a power of two from 4 to 128.
const NEVER: [&str; 4] = ["$ == 3u", "$ > 1000u", "($ & 1u) != 0u", "($ * $) % 8u == 2u"];

/// `S` is a statement, `N` a condition that never holds, and `I` a new name. `S` holds no `break` or `continue`.
const LOOPS: [&str; 5] = [
    "do { S } while (N);",
    "for (uint I = 0u; I < 1u || N; I++) { S }",
    "[loop] for (uint I = 0u; I < 3u; I++) { if (I != 1u) continue; S }",
    "for (;;) { if (N) continue; S if (!(N)) break; }",
    "switch ((uint)(N)) { case 1: break; default: { S } break; }",
];
/// As [`LOOPS`], for any statement. `O` is another statement that could stand there.
const BRANCHES: [&str; 4] = ["if (!(N)) { S }", "if (N) { O } else { S }", "{ if (N) { O } S }", "{ S if (N) { O } }"];

const QUALIFIERS: [&str; 7] = ["const", "in", "out", "inout", "precise", "uniform", "nointerpolation"];
const NOT_TYPES: [&str; 4] = ["return", "else", "case", "do"];

/// A statement that declares nothing, and where it stands.
#[derive(Clone, Copy)]
struct Spot<'s> {
    statement: &'s Statement,
    /// Those before it in its block.
    earlier: &'s [Statement],
    function: &'s Statement,
}

type Change = fn(&Source, Spot, &mut Choices) -> Option<(Option<String>, String)>;

/// Each gives any definition to put before the function, and what takes the statement's place.
const CHANGES: [Change; 4] = [dead_branch, wrap_in_loop, donate, outline];

/// `text` with a few changes that do not alter what it does, laid out afresh. It knows no types, so the result may
/// not compile.
pub fn vary_hlsl(input: &mut Unstructured, text: &str) -> String {
    let mut choose = Choices::new(input);
    let mut text = text.to_owned();
    for _ in 0..choose.between(2, MOST_CHANGES) {
        choose.open();
        let source = Source::parse(&text);
        let spots = spots(&source);
        let attempt =
            |_| choose.any(&spots).and_then(|spot| Some((spot, choose.pick(&CHANGES)(&source, spot, &mut choose)?)));
        let Some((spot, (definition, replacement))) = (0..8).find_map(attempt) else { continue };
        let start = spot.function.span.start;
        let mut edit: Edit = vec![(spot.statement.span.clone(), Token::all(&replacement))];
        edit.extend(definition.as_ref().map(|definition| (start..start, Token::all(definition))));
        text = source.edited(&edit).to_string();
    }
    text
}

fn is_function(source: &Source, item: &Statement) -> bool {
    item.kind == Kind::Definition
        && source.find(item.keyword..item.children[0].span.start, "(").is_some()
        && !matches!(source.text(item.keyword), "cbuffer" | "tbuffer")
}

fn acts(source: &Source, statement: &Statement) -> bool {
    let second = source.tokens.get(statement.keyword + 1);
    match statement.kind {
        Kind::If | Kind::Headed | Kind::Do => true,
        Kind::Simple => {
            statement.span.len() > 3
                && second.is_some_and(|token| !token.is_name() && !matches!(token.text, "<" | "::"))
        }
        _ => false,
    }
}

/// Those in the functions that the last one uses, at any remove, since most of a header is never called.
fn spots<'s>(source: &'s Source) -> Vec<Spot<'s>> {
    let (mut spots, mut named) = (Vec::new(), BTreeSet::new());
    for function in source.items.iter().rev().filter(|item| is_function(source, item)) {
        let open = source.find(function.keyword..function.span.end, "(").unwrap_or_default();
        let is_entry = named.is_empty() || function.keyword > function.span.start;
        if !is_entry && !named.contains(source.text(open.wrapping_sub(1))) {
            continue;
        }
        named.extend(function.span.clone().map(|at| source.text(at)));
        let mut pending = vec![function];
        while let Some(outer) = pending.pop() {
            pending.extend(outer.children.iter().filter(|inner| inner.kind != Kind::Definition));
            let list = if outer.kind == Kind::Block { &outer.children[..] } else { &[] };
            let here = (0..list.len()).map(|at| Spot { statement: &list[at], earlier: &list[..at], function });
            spots.extend(here.filter(|spot| is_movable(source, spot.statement)));
        }
    }
    spots
}

/// Some calls must stand outside all control flow, and a `return` in a branch leaves a path without one.
fn is_movable(source: &Source, statement: &Statement) -> bool {
    acts(source, statement)
        && !mentions_any(source, statement, &["SetMeshOutputCounts", "DispatchMesh", "return", "case", "default"])
}

fn mentions_any(source: &Source, statement: &Statement, words: &[&str]) -> bool {
    statement.span.clone().any(|at| words.contains(&source.text(at)) || source.tokens[at].is_directive())
}

fn spelt(source: &Source, span: Span) -> String {
    source.tokens[span].iter().flat_map(|token| [if token.spaced { " " } else { "" }, token.text]).collect()
}

fn never(choose: &mut Choices) -> String {
    choose.pick(&NEVER).replace('$', UNKNOWN)
}

fn new_name(source: &Source, stem: &str) -> String {
    format!("wavecheck_{stem}{}", source.tokens.len())
}

fn fill(template: &str, source: &Source, spot: Spot, choose: &mut Choices) -> String {
    let part = |letter: char| match letter {
        'S' => spelt(source, spot.statement.span.clone()),
        'O' => {
            let others = Vec::from_iter(
                spot.earlier.iter().filter(|earlier| is_movable(source, earlier)).chain([spot.statement]),
            );
            spelt(source, choose.pick(&others).span.clone())
        }
        'N' => never(choose),
        'I' => new_name(source, "trip"),
        _ => letter.into(),
    };
    template.chars().map(part).collect()
}

fn dead_branch(source: &Source, spot: Spot, choose: &mut Choices) -> Option<(Option<String>, String)> {
    Some((None, fill(choose.pick(&BRANCHES), source, spot, choose)))
}

fn wrap_in_loop(source: &Source, spot: Spot, choose: &mut Choices) -> Option<(Option<String>, String)> {
    let jumps = mentions_any(source, spot.statement, &["break", "continue"]);
    (!jumps).then(|| (None, fill(choose.pick(&LOOPS), source, spot, choose)))
}

/// Generated code that runs, and whose result decides only whether the statement runs again where it never would.
fn donate(source: &Source, spot: Spot, choose: &mut Choices) -> Option<(Option<String>, String)> {
    let name = new_name(source, "donor");
    let block = generate_block(&mut Unstructured::new(&seed_bytes(choose.bits())), "seed", "return h;");
    let call = format!(
        "{{ if ({name}({UNKNOWN}) == 77u && {}) {{ {} }} {} }}",
        never(choose),
        fill("O", source, spot, choose),
        fill("S", source, spot, choose)
    );
    Some((Some(format!("uint {name}(uint seed) {block}")), call))
}

/// Moves the statement into a function, which is given the variables that it names.
fn outline(source: &Source, spot: Spot, _: &mut Choices) -> Option<(Option<String>, String)> {
    let Spot { statement, function, .. } = spot;
    let is_plain = source.text(function.keyword) != "template"
        && source.find(function.keyword..function.children[0].span.start, "::").is_none();
    (is_plain && !mentions_any(source, statement, &["break", "continue"])).then_some(())?;
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for name in
        BTreeSet::from_iter(statement.span.clone().filter(|&at| source.tokens[at].is_name()).map(|at| source.text(at)))
    {
        let is_used = !source.mentions(statement.span.clone(), name).is_empty();
        let declares = |&at: &usize| {
            let (before, after) = (source.tokens[at - 1], source.text(at + 1));
            (before.is_name() && !NOT_TYPES.contains(&before.text) || before.text == ">")
                && ["=", ";", ",", ")", ":", "["].contains(&after)
        };
        let declared = Vec::from_iter(
            source.mentions(function.keyword + 1..statement.span.start, name).into_iter().filter(declares),
        );
        let (true, &[at, ..]) = (is_used, &declared[..]) else { continue };
        // With two of one name, or a type of several tokens, there is no telling what it is.
        let is_certain = declared.len() == 1 && source.tokens[at - 1].is_name() && !matches!(source.text(at + 1), "[");
        let is_bare = |word: &str| QUALIFIERS.contains(&word) || ["(", ",", ";", "{", "}"].contains(&word);
        // What is precise flows backwards, and a parameter would stop it.
        (is_certain && is_bare(source.text(at - 2)) && source.text(at - 2) != "precise").then_some(())?;
        let mode = if source.text(at - 2) == "const" { "" } else { "inout " };
        parameters.push(format!("{mode}{} {name}", source.text(at - 1)));
        arguments.push(name);
    }
    let (name, body) = (new_name(source, "part"), spelt(source, statement.span.clone()));
    Some((
        Some(format!("void {name}({}) {{ {body} }}", parameters.join(", "))),
        format!("{name}({});", arguments.join(", ")),
    ))
}
