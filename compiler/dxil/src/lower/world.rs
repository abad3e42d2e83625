//! Metadata that the importer knows: it is modelled, or cannot change what a shader does. Anything else is named.

use super::entry::Entry;
use crate::llvm::{self, Name, Node};

/// Named nodes, by how they start. Root signatures, subobjects and payload qualifiers speak to the runtime alone.
#[rustfmt::skip]
const NODES: &[&str] = &[
    "llvm.", "dx.version", "dx.valver", "dx.shaderModel", "dx.entryPoints", "dx.resources", "dx.typeAnnotations",
    "dx.viewIdState", "dx.source.", "dx.counters", "dx.rootSignature", "dx.subobjects", "dx.binding.table",
    "dx.dxrPayloadAnnotations", "dx.intermediateOptions", "dx.targetTypes", "dx.dbg.", "dx.options", "pauseresume",
];

/// On instructions. The model takes no advantage of what is said about aliasing, or about the range of a stored boolean.
#[rustfmt::skip]
const ATTACHMENTS: &[&str] = &[
    "dx.precise", "dx.nonuniform", "dx.controlflow.hints", "llvm.loop", "dbg", "dx.dbg.", "dx.temp", "pix-", "prof",
    "tbaa", "alias.scope", "noalias", "range",
];

/// The last tag in each list of extra properties, all of whose tags are known.
const LAST_OF_ENTRY: u32 = 24;
const LAST_OF_RESOURCE: u32 = 4;
const LAST_OF_ELEMENT: u32 = 3;

fn is_listed(list: &[&str], name: &str) -> bool {
    list.iter().any(|known| name.starts_with(known))
}

fn later_tag(properties: Node<'_>, last: u32, owner: &str) -> Option<String> {
    let tag = properties.items().step_by(2).filter_map(Node::int).find(|&tag| tag > last)?;
    Some(format!("property {tag} of {owner}"))
}

/// The first piece of metadata whose meaning is not known.
pub(super) fn unknown<'a>(
    source: &'a llvm::Module<'a>,
    entry: Entry<'a>,
    functions: &[&llvm::Function<'a>],
) -> Option<String> {
    let named = source.metadata.keys().filter_map(|name| if let Name::Text(name) = *name { Some(name) } else { None });
    let blocks = functions.iter().flat_map(|function| &function.blocks);
    let attached = blocks.flat_map(|block| block.body.iter().flat_map(|it| &it.attached).chain(&block.end.attached));
    let name = named.filter(|name| !is_listed(NODES, name)).min();
    let name = name.or_else(|| attached.map(|attachment| attachment.0).find(|name| !is_listed(ATTACHMENTS, name)));
    let last = |node: Node<'a>| node.items().last().unwrap_or(node);
    let mut resources = source.named_node("dx.resources").items().flat_map(Node::items);
    let mut elements = entry.node.get(2).items().flat_map(Node::items);
    name.map(|name| format!("the metadata `!{name}`"))
        .or_else(|| later_tag(entry.properties(), LAST_OF_ENTRY, "the entry point"))
        .or_else(|| resources.find_map(|node| later_tag(last(node), LAST_OF_RESOURCE, "a resource")))
        .or_else(|| elements.find_map(|node| later_tag(last(node), LAST_OF_ELEMENT, "a signature element")))
}
