//! Which program a seed gives.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wavecheck_ir::Language;
use wavecheck_smith::{
    Features, Profile, Program, Unstructured, generate_arithmetic, generate_ir, mutate_hlsl, mutate_ir, seed_bytes,
    vary_hlsl,
};

use super::Dialect;
use crate::against::{Parts, Purpose, Subject};
use crate::finding::uses;
use crate::input::{Case, Shader, parse_options, sources};
use crate::sys::{Error, Result, bail};

/// Inputs invented for each program. A campaign gains more from another program than from another input.
const INPUTS: u32 = 2;
/// How many of 256 seeds of a mixed campaign give IR.
const IR_IN_256: u8 = 64;
/// Steps in one run. A mutant often never ends.
const FUEL: u64 = 1 << 22;
const MUTATION_ATTEMPTS: usize = 4;
/// The most programs that a seed tries, for one that uses nothing barred.
const DRAWS: u64 = 24;

/// Where a campaign's programs come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    /// Each of the others, for some of the seeds
    #[default]
    Mixed,
    /// Generated HLSL
    Hlsl,
    /// Generated IR, with shapes and ops that HLSL cannot reach
    Ir,
    /// A few lines of dense integer arithmetic, for `check --prove`
    Arithmetic,
    /// Changed copies of the shaders in the corpus
    Mutate,
    /// Copies of the HLSL in the corpus that are written otherwise, and do the same
    Vary,
}

impl Generator {
    pub(crate) fn needs_corpus(self) -> bool {
        matches!(self, Self::Mutate | Self::Vary)
    }
}

/// What, besides the seed and the subject, decides a campaign's programs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// Where they come from.
    pub generator: Generator,
    /// Shaders to mutate, or folders of them.
    pub corpus: Vec<PathBuf>,
    /// The passes to run. Without them, some seeds take the usual ones and some a random order.
    pub passes: Option<Vec<String>>,
    /// DXC's options, after each program's own.
    pub args: Vec<String>,
    /// If empty, each seed picks its own.
    pub wave_sizes: Vec<u32>,
    /// What generated programs use, where that is not up to the subject.
    #[serde(default)]
    pub dialect: Dialect,
}

impl Recipe {
    /// What its programs may use.
    pub(crate) fn profile(&self, subject: &dyn Subject) -> Result<Profile> {
        let mut profile = subject.profile();
        // What `-spirv` can express is what the generator keeps to when it picks that option itself.
        if !profile.features.contains(Features::SPIRV_OPTION) && parse_options(&self.args)?.spirv {
            profile.features &= Profile::HLSL_TO_SPIRV.features;
            // DXC refuses most of those in buffers, and a probe would then leave out all matrices.
            profile.features -= Features::INTEGER_MATRICES;
            profile.rare |= Features::ALIASED_ARGUMENTS | Features::STRICT_MATH;
        }
        self.dialect.apply(profile)
    }
}

/// A generated program less the options that the subject cannot honour, if it can do without them.
fn fitted(shader: Shader, subject: &dyn Subject) -> Shader {
    let options = shader.args.chunk_by(|_, next| !next.starts_with('-'));
    let args = options.filter(|words| subject.takes_option(words)).flatten().cloned().collect();
    let fitted = Shader { args, ..shader.clone() };
    if fitted.args == shader.args || fitted.load().is_ok() { fitted } else { shader }
}

pub(crate) struct Programs {
    recipe: Recipe,
    corpus: Vec<Case>,
}

impl Programs {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let corpus = sources::valid_cases(&recipe.corpus)?;
        if corpus.is_empty() && (recipe.generator.needs_corpus() || !recipe.corpus.is_empty()) {
            bail!("there is nothing to mutate: --corpus needs at least one shader that wavecheck can read");
        }
        Ok(Self { recipe: recipe.clone(), corpus })
    }

    pub fn follow(&self, recipe: &Recipe) -> bool {
        self.recipe == *recipe
    }

    fn generator(&self, seed: u64, subject: &dyn Subject) -> Generator {
        let dice = Purpose::Generator.bytes(seed);
        match self.recipe.generator {
            Generator::Mixed if !self.corpus.is_empty() && dice[0] < 64 => Generator::Mutate,
            Generator::Mixed if !self.corpus.is_empty() && dice[0] < 128 => Generator::Vary,
            Generator::Mixed if subject.takes_ir() && dice[1] < IR_IN_256 => Generator::Ir,
            chosen => chosen,
        }
    }

    /// A generated program that uses nothing which is barred, if a few draws give one, and the seed that it is from.
    fn generated(&self, generator: Generator, seed: u64, subject: &dyn Subject) -> Result<(Shader, u64)> {
        let (profile, barred) = (self.recipe.profile(subject)?, self.recipe.dialect.barred_uses(subject)?);
        let draw = |drawn: u64| {
            let bytes = seed_bytes(drawn);
            let Program { source, args } = match generator {
                Generator::Ir => {
                    let module = generate_ir(&mut Unstructured::new(&bytes), &profile);
                    return (Shader::from_module(&format!("seed-{seed}.wir"), module), drawn);
                }
                Generator::Arithmetic => generate_arithmetic(&mut Unstructured::new(&bytes), &profile),
                _ => self.recipe.dialect.program(drawn, &profile),
            };
            (fitted(Shader::from_text(&format!("seed-{seed}.hlsl"), source, args), subject), drawn)
        };
        // Far above the seeds that a campaign reaches.
        let mut draws = (0..DRAWS).map(|again| draw(seed ^ again << 50));
        Ok(draws
            .find(|(shader, _)| barred.is_empty() || barred.is_disjoint(&uses::of_program(shader)))
            .unwrap_or_else(|| draw(seed)))
    }

    /// What the program of a seed is made of, and whether it is IR. The recipe has no corpus, and avoids no known bug.
    pub fn parts(&self, seed: u64, subject: &dyn Subject) -> Result<(Parts, bool)> {
        let (shader, drawn) = self.generated(self.generator(seed, subject), seed, subject)?;
        let parts = Parts {
            features: Program::features_of_seed(drawn, &self.recipe.profile(subject)?),
            spellings: self.recipe.dialect.spellings(seed, subject)?,
            uses: uses::of_program(&shader),
        };
        Ok((parts, shader.language() == Language::Ir))
    }

    pub fn case(&self, seed: u64, subject: &dyn Subject) -> Result<Case> {
        let mut case = match self.generator(seed, subject) {
            generator if generator.needs_corpus() => self.mutant(seed, generator)?,
            generator => Case::new(self.generated(generator, seed, subject)?.0),
        };
        if case.shader.language() != Language::Spirv {
            case.shader.set_spellings(self.recipe.dialect.spellings(seed, subject)?);
        }
        case.shader.args.extend_from_slice(&self.recipe.args);
        case.passes.clone_from(&self.recipe.passes);
        (case.inputs.seed, case.inputs.count, case.inputs.fuel) = (seed, Some(INPUTS), Some(FUEL));
        case.inputs.wave_sizes.clone_from(&self.recipe.wave_sizes);
        subject.vary(&mut case, seed);
        if let Some(drawn) = case.passes.as_mut().filter(|_| self.recipe.passes.is_none()) {
            self.recipe.dialect.switch_off(drawn, seed);
        }
        Ok(case)
    }

    fn mutant(&self, seed: u64, generator: Generator) -> Result<Case> {
        let bytes = Purpose::Mutation.bytes(seed);
        let mut choices = Unstructured::new(&bytes);
        let original = choices.choose(&self.corpus).map_err(Error::new)?;
        let shader = &original.shader;
        let mut mutate = || match (generator, shader.language()) {
            // Most of a real shader's code is in the files that it includes.
            (Generator::Vary, Language::Hlsl) => {
                let whole = shader.preprocessed().map_or_else(|| shader.clone(), |whole| whole.0);
                Ok(whole.with_text(vary_hlsl(&mut choices, whole.text().unwrap_or_default())))
            }
            (Generator::Vary, _) => Ok(shader.clone()),
            (_, Language::Hlsl) => Ok(shader.with_text(mutate_hlsl(&mut choices, shader.text().unwrap_or_default()))),
            _ => Ok(Shader::from_module(&shader.path, mutate_ir(&mut choices, &shader.load()?))),
        };
        // A mutation knows no types, so some do not compile. Failing all, the original meets new inputs and passes.
        let compiles = |mutant: &Result<Shader>| mutant.as_ref().is_ok_and(|mutant| mutant.load().is_ok());
        let mutant = std::iter::repeat_with(&mut mutate).take(MUTATION_ATTEMPTS).find(compiles);
        Ok(Case { shader: mutant.unwrap_or_else(|| Ok(original.shader.clone()))?, ..original.clone() })
    }
}
