//! Reads libFuzzer's bytes as a generated program, which a crash then prints in their place.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use wavecheck::{Case, Shader};
use wavecheck_ir::Module;
use wavecheck_passes::Pass;
use wavecheck_smith::{Profile, Program, generate_hlsl, generate_ir, pass_order, seed_bytes};

use crate::edits::expand;

/// The usual passes for half of the seeds, and a random order for the rest.
fn passes(seed: u64) -> Option<Vec<String>> {
    let names = |passes: Vec<&dyn Pass>| passes.iter().map(|pass| pass.name().to_owned()).collect::<Vec<_>>();
    (seed >> 1).is_multiple_of(2).then(|| {
        let (pipeline, all) = (names(wavecheck_passes::pipeline(3)), names(wavecheck_passes::all()));
        pass_order(&mut Unstructured::new(&seed_bytes(!seed)), &pipeline, &all)
    })
}

fn case(shader: Shader, seed: u64) -> Case {
    let mut case = Case::new(shader);
    (case.inputs.seed, case.inputs.count, case.passes) = (seed, Some(1), passes(seed));
    case
}

/// A generated HLSL shader, with the seed of its inputs and passes.
pub struct HlslProgram {
    program: Program,
    seed: u64,
}

impl HlslProgram {
    /// The shader, its inputs and its passes.
    pub fn case(&self) -> Case {
        case(Shader::from_text("fuzz.hlsl", self.program.source.clone(), self.program.args.clone()), self.seed)
    }
}

impl Arbitrary<'_> for HlslProgram {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Self> {
        let (seed, bytes) = expand(input)?;
        Ok(Self { program: generate_hlsl(&mut Unstructured::new(&bytes), &Profile::OURS), seed })
    }
}

impl fmt::Debug for HlslProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "// {}\n{}", self.program.args.join(" "), self.program.source)
    }
}

/// A generated module, with the seed of its inputs and passes.
pub struct IrProgram {
    pub(crate) module: Module,
    seed: u64,
}

impl IrProgram {
    /// The module, its inputs and its passes.
    pub fn case(&self) -> Case {
        case(Shader::from_module("fuzz.wir", self.module.clone()), self.seed)
    }
}

impl Arbitrary<'_> for IrProgram {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Self> {
        let (seed, bytes) = expand(input)?;
        Ok(Self { module: generate_ir(&mut Unstructured::new(&bytes), &Profile::OURS), seed })
    }
}

impl fmt::Debug for IrProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.module)
    }
}

/// A generated module for odd seeds, and a generated HLSL shader for even ones.
pub enum AnyProgram {
    Hlsl(HlslProgram),
    Ir(Box<IrProgram>),
}

impl AnyProgram {
    /// The program, its inputs and its passes.
    pub fn case(&self) -> Case {
        match self {
            Self::Hlsl(program) => program.case(),
            Self::Ir(program) => program.case(),
        }
    }
}

impl Arbitrary<'_> for AnyProgram {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Self> {
        let is_odd = input.peek_bytes(1).is_some_and(|lowest| lowest[0] % 2 == 1);
        if is_odd { input.arbitrary().map(Self::Ir) } else { input.arbitrary().map(Self::Hlsl) }
    }
}

impl fmt::Debug for AnyProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hlsl(program) => program.fmt(f),
            Self::Ir(program) => program.fmt(f),
        }
    }
}
