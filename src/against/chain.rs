//! A tool that takes SPIR-V, given what another compiler makes of the HLSL. Only the tool is judged.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use wavecheck_ir::Language;
use wavecheck_smith::Profile;

use super::Subject;
use crate::finding::Outcome;
use crate::input::{Case, LINK, Shader};
use crate::sys::{Result, bail, clipped};

/// The two sides of `COMPILER+TOOL`. The compiler is a plain name, so that no path or command is taken for one.
pub(super) fn split(against: &str) -> Option<(&str, &str)> {
    against.split_once(LINK).filter(|(producer, _)| super::built_in().any(|name| name == *producer))
}

pub(super) struct Chain {
    name: String,
    producer: Box<dyn Subject>,
    tool: Box<dyn Subject>,
}

impl Chain {
    pub fn open(producer: Box<dyn Subject>, tool: Box<dyn Subject>) -> Result<Box<dyn Subject>> {
        let name = format!("{}{LINK}{}", producer.name(), tool.name());
        if producer.takes_ir() || !tool.takes_spirv() {
            bail!("--against {name}: expected a compiler from HLSL to SPIR-V, then a tool that takes SPIR-V");
        }
        Ok(Box::new(Self { name, producer, tool }))
    }
}

impl Subject for Chain {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> Option<String> {
        self.tool.version()
    }

    fn files(&self) -> Vec<PathBuf> {
        [self.producer.files(), self.tool.files()].concat()
    }

    fn profile(&self) -> Profile {
        let [producer, tool] = [&self.producer, &self.tool].map(|subject| subject.profile());
        Profile {
            features: producer.features & tool.features & Profile::HLSL_TO_SPIRV.features,
            rare: producer.rare | tool.rare,
        }
    }

    fn barred_uses(&self) -> BTreeSet<String> {
        &self.producer.barred_uses() | &self.tool.barred_uses()
    }

    fn takes_ir(&self) -> bool {
        false
    }

    fn takes_option(&self, words: &[String]) -> bool {
        self.producer.takes_option(words)
    }

    fn accepts(&self, passes: &[String]) -> Result<()> {
        self.tool.accepts(passes)
    }

    fn vary(&self, case: &mut Case, seed: u64) {
        // The options are the compiler's, so the tool chooses only its passes.
        let mut varied = case.clone();
        self.tool.vary(&mut varied, seed);
        case.passes = varied.passes;
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let producer = self.producer.name();
        let made = match self.producer.produce(case)? {
            Ok(made) if made.language() == Language::Spirv => {
                Shader { path: format!("the output of {producer}"), ..made }
            }
            Ok(_) => bail!("{producer} wrote no SPIR-V"),
            Err(why) => return Ok(Outcome::unjudged(format_args!("{producer} refused it: {}", clipped(&why)))),
        };
        // What is wrong with the tool's input is the compiler's doing.
        let mut outcome = match self.tool.check(&Case { shader: made, ..case.clone() }, time) {
            Err(error) if error.is_about_input() => return Ok(Outcome::unjudged(clipped(&error.to_string()))),
            outcome => outcome?,
        };
        outcome.witness.iter_mut().for_each(|witness| witness.shader = case.shader.standalone());
        Ok(outcome)
    }
}
