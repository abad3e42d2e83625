//! The HLSL reducer's edit to structs: dropping a field that only initialiser lists give a value.

use super::hlsl::delete;
use crate::syntax::{Edit, Kind, Source};

/// Drops a field, and its item in each `Struct name = { … }` that has one for every field.
pub(super) fn drop_fields<'a>(source: &Source<'a>) -> Vec<Edit<'a>> {
    let structs = source.statements().into_iter().filter(|each| source.text(each.keyword) == "struct");
    let mut edits = Vec::new();
    for definition in structs.filter(|each| each.kind == Kind::Definition) {
        let fields: Vec<_> = definition.children[0].children.iter().filter(|each| each.kind == Kind::Simple).collect();
        let uses = source.mentions(definition.span.end..source.tokens.len(), source.text(definition.keyword + 1));
        let is_list = |&open: &usize| {
            [source.text(open - 1), source.text(open)] == ["=", "{"] && source.items_in(open).len() == fields.len()
        };
        let lists: Vec<usize> = uses.into_iter().map(|at| at + 3).filter(is_list).collect();
        for (index, field) in fields.iter().enumerate().rev().filter(|_| !lists.is_empty()) {
            let items = lists.iter().filter_map(|&open| source.item_with_comma(open, index));
            edits.push(items.chain([field.span.clone()]).flat_map(delete).collect());
        }
    }
    edits
}
