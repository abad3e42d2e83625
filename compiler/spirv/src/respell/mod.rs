//! Rewrites an emitted module into other spellings of the same thing, as other producers write it.
//!
//! A tool that only ever meets one producer's habits is tested on a small part of SPIR-V.

mod blocks;
mod declarations;
mod editor;
mod formula;
mod matrices;
mod rules;
mod shapes;
mod variables;

use std::fmt;
use std::str::FromStr;

use rspirv::spirv::Capability;

use crate::error::{Error, Result};
use editor::Editor;
use formula::Rule;

/// What a tool or a device must have in order to be given a spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Only what the usual spelling needs.
    Core,
    /// Likewise, but floats may round otherwise, and a tool has more freedom with them.
    Rounding,
    /// An extension, or a feature that a device may lack.
    Extension,
}

#[derive(Clone, Copy)]
enum Method {
    Rules(&'static [Rule]),
    Edit(fn(&mut Editor)),
}

struct Spelling {
    name: &'static str,
    demand: Demand,
    method: Method,
    /// Declared if it changes anything.
    capabilities: &'static [Capability],
    extensions: &'static [&'static str],
}

const fn spelling(name: &'static str, demand: Demand, method: Method) -> Spelling {
    Spelling { name, demand, method, capabilities: &[], extensions: &[] }
}

const fn edit(name: &'static str, edit: fn(&mut Editor)) -> Spelling {
    spelling(name, Demand::Core, Method::Edit(edit))
}

impl Spelling {
    const fn with(self, capabilities: &'static [Capability]) -> Self {
        Self { capabilities, ..self }
    }

    const fn needing(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }
}

/// These come before the rules, which could hide what they look for.
const FIRST: &[Spelling] = &[
    edit("matrices", matrices::from_arrays),
    edit("variables-for-phis", variables::for_phis),
    edit("pointer-parameters", variables::for_parameters),
    edit("initialisers", variables::initialisers),
    edit("private-variables", variables::make_private),
    edit("second-results-in-variables", variables::for_second_results),
    edit("copy-memory", variables::copy_memory),
    edit("branches-for-selects", shapes::branches_for_selects),
    edit("dead-branches", shapes::dead_branches),
    edit("switches-for-branches", shapes::switches_for_branches),
    edit("fall-through", shapes::fall_through),
    edit("shared-cases", shapes::shared_cases),
    edit("tests-in-headers", blocks::tests_in_headers),
    edit("fewer-blocks", blocks::merge_empty_arms),
    edit("more-blocks", blocks::split),
    edit("block-order", blocks::reorder),
];

/// These come after the rules, so that they apply to what those wrote too.
const LAST: &[Spelling] = &[
    edit("split-chains", variables::split_chains),
    edit("null-constants", declarations::null_constants),
    edit("specialisation-constants", declarations::specialisation_constants),
    spelling("replicated-constants", Demand::Extension, Method::Edit(declarations::replicated_constants))
        .with(&[Capability::ReplicatedCompositesEXT])
        .needing(&["SPV_EXT_replicated_composites"]),
    edit("decoration-groups", declarations::decoration_groups),
    edit("debug-instructions", declarations::debug_instructions),
    edit("function-controls", declarations::function_controls),
    edit("workgroup-size", declarations::workgroup_size),
    spelling("local-size-id", Demand::Extension, Method::Edit(declarations::local_size_id)),
];

const _: () = assert!(FIRST.len() + rules::ALL.len() + LAST.len() <= u128::BITS as usize);

/// How many spellings in 256 a random set has. One that needs an extension is drawn half as often.
const DRAWN_IN_256: [u8; 4] = [0, 20, 40, 64];

fn table() -> impl Iterator<Item = (Spellings, &'static Spelling)> {
    FIRST.iter().chain(rules::ALL).chain(LAST).enumerate().map(|(bit, row)| (Spellings(1 << bit), row))
}

/// A set of ways to write a module otherwise. Its text is their names, with commas between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spellings(u128);

impl Spellings {
    /// Every one.
    pub fn all() -> Self {
        table().map(|row| row.0).collect()
    }

    /// Those that make this demand.
    pub fn demanding(demand: Demand) -> Self {
        table().filter(|row| row.1.demand == demand).map(|row| row.0).collect()
    }

    /// A random set, from a byte for each spelling and one more. A quarter of the sets are empty.
    pub fn drawn(dice: &[u8]) -> Self {
        let Some((&first, dice)) = dice.split_first() else { return Self::default() };
        let chance = DRAWN_IN_256[usize::from(first) % DRAWN_IN_256.len()];
        let is_drawn =
            |((_, row), die): &((Self, &Spelling), &u8)| **die < chance >> u8::from(row.demand == Demand::Extension);
        table().zip(dice).filter(is_drawn).map(|((one, _), _)| one).collect()
    }

    /// The one of this name.
    pub fn named(name: &str) -> Option<Self> {
        table().find(|row| row.1.name == name).map(|row| row.0)
    }

    /// The name of each, in the order in which they are applied.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        table().filter(move |row| self.contains(row.0)).map(|row| row.1.name)
    }

    /// Each by itself.
    pub fn each(self) -> impl Iterator<Item = Self> {
        table().map(|row| row.0).filter(move |&one| self.contains(one))
    }

    /// Whether it has all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// These, less `other`.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Spellings> for Spellings {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

impl FromStr for Spellings {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let unknown = |name| Error::invalid(format!("there is no spelling `{name}`; there are {}", Self::all()));
        list.split(',')
            .filter(|name| !name.is_empty())
            .map(|name| Self::named(name).ok_or_else(|| unknown(name)))
            .collect()
    }
}

impl fmt::Display for Spellings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.names()).join(","))
    }
}

/// `words` are the emitter's: the edits rely on its habits, such as one pointer type for each pointee.
pub(crate) fn respell(words: Vec<u32>, spellings: Spellings) -> Result<Vec<u32>> {
    if spellings.is_empty() {
        return Ok(words);
    }
    let mut editor = Editor::read(&words)?;
    for (_, spelling) in table().filter(|row| spellings.contains(row.0)) {
        editor.has_changed = false;
        match spelling.method {
            Method::Rules(rules) => formula::apply(&mut editor, rules),
            Method::Edit(edit) => edit(&mut editor),
        }
        if editor.has_changed {
            editor.require(spelling.capabilities, spelling.extensions);
        }
    }
    editor.write()
}
