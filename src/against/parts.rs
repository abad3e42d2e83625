//! What `--with`, `--without` and a preset name: the generator's features, and spellings of SPIR-V.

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

#[derive(Clone, Copy)]
pub(crate) struct Parts {
    pub features: Features,
    pub spellings: Spellings,
}

impl Parts {
    pub fn named(names: &[String]) -> Result<Self> {
        let (mut features, mut spellings) = (Features::empty(), Vec::new());
        for name in names {
            let group = GROUPS.iter().find(|group| group.0 == name);
            match (Features::named(name), group, name.strip_prefix(SPELLING)) {
                (Some(feature), ..) => features |= feature,
                (_, Some(group), _) => spellings.push(group.1.map_or_else(Spellings::all, Spellings::demanding)),
                (_, _, Some(one)) => spellings.push(one.parse().map_err(Error::new)?),
                _ => {
                    let all =
                        Vec::from_iter(Features::all().names().chain(GROUPS.map(|group| group.0.into()))).join(", ");
                    return Err(Error::new(format!(
                        "the generator has no feature `{name}`; it has {all}, {SPELLING}NAME"
                    )));
                }
            }
        }
        Ok(Self { features, spellings: spellings.into_iter().collect() })
    }

    pub fn names(self) -> impl Iterator<Item = String> {
        self.features.names().chain(self.spellings.names().map(|name| format!("{SPELLING}{name}")))
    }
}
