//! What `--with`, `--without` and a preset name: the generator's features, spellings of SPIR-V, and single things
//! that a program uses.

use std::collections::BTreeSet;

use wavecheck_smith::Features;
use wavecheck_spirv::{Demand, Spellings};

use crate::finding::uses::SPELLING;
use crate::sys::{Error, Result};

/// The names of whole groups of spellings. `None` stands for all.
const GROUPS: [(&str, Option<Demand>); 3] = [
    ("spellings", None),
    ("rounding-spellings", Some(Demand::Rounding)),
    ("extension-spellings", Some(Demand::Extension)),
];

/// Begins the name of an intrinsic or another use of HLSL, or of an op in a program that is IR.
const USE: &str = "use-";

#[derive(Clone)]
pub(crate) struct Parts {
    pub features: Features,
    pub spellings: Spellings,
    pub uses: BTreeSet<String>,
}

impl Parts {
    pub fn named(names: &[String]) -> Result<Self> {
        let (mut features, mut spellings) = (Features::empty(), Vec::new());
        let uses = names.iter().filter_map(|name| name.strip_prefix(USE)).map(Into::into).collect();
        for name in names.iter().filter(|name| !name.starts_with(USE)) {
            let group = GROUPS.iter().find(|group| group.0 == name);
            match (Features::named(name), group, name.strip_prefix(SPELLING)) {
                (Some(feature), ..) => features |= feature,
                (_, Some(group), _) => spellings.push(group.1.map_or_else(Spellings::all, Spellings::demanding)),
                (_, _, Some(one)) => spellings.push(one.parse().map_err(Error::new)?),
                _ => {
                    let all =
                        Vec::from_iter(Features::all().names().chain(GROUPS.map(|group| group.0.into()))).join(", ");
                    return Err(Error::new(format!(
                        "the generator has no feature `{name}`; it has {all}, {SPELLING}NAME, {USE}NAME"
                    )));
                }
            }
        }
        Ok(Self { features, spellings: spellings.into_iter().collect(), uses })
    }

    pub fn names(self) -> impl Iterator<Item = String> {
        let spellings = self.spellings.names().map(|name| format!("{SPELLING}{name}"));
        self.features.names().chain(spellings).chain(self.uses.into_iter().map(|name| format!("{USE}{name}")))
    }
}
