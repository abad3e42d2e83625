//! What to check: a shader, its inputs and the passes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wavecheck_ir::Language;
use wavecheck_pipeline::{Pipeline, PipelineError};

use super::{Setting, Shader};
use crate::sys::{Error, Result, files};

/// The text of a pipeline file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PipelineFile {
    /// Its name in messages. A `DataFile` is looked for beside it.
    pub path: String,
    /// The YAML.
    pub text: String,
}

impl PipelineFile {
    /// Reads a file, in any encoding that editors save.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { path: path.as_ref().to_string_lossy().into(), text: files::read_text(path.as_ref())? })
    }

    /// The text of a pipeline, with all its data.
    pub fn of(pipeline: &Pipeline) -> Self {
        Self { path: "pipeline.yaml".into(), text: listed_by_set(pipeline.clone()).to_string() }
    }

    pub(crate) fn parse(&self) -> Result<Pipeline> {
        let mut read_data = |name: &str| {
            let path = files::folder_of(Path::new(&self.path)).join(name.replace('\\', "/"));
            files::read(&files::find_ignoring_case(&path.to_string_lossy()).unwrap_or(path))
                .map_err(|error| error.to_string())
        };
        Pipeline::parse(&self.text, &mut read_data).map_err(|error| self.error(error))
    }

    /// The first `DataFile` that it would read.
    pub(crate) fn data_file(&self) -> Option<String> {
        let mut first = None;
        // Anything else that is wrong with it is reported when it is used.
        let _ = Pipeline::parse(&self.text, &mut |name| Err(first.insert(name.to_owned()).clone()));
        first
    }

    pub(crate) fn error(&self, PipelineError { line, message }: PipelineError) -> Error {
        Error::new(if line > 0 {
            format!("{}:{line}: {message}", self.path)
        } else {
            format!("{}: {message}", self.path)
        })
    }
}

/// Puts each resource in the list of its Vulkan set, which is how `offloader` learns the set. Lists that stand for root
/// parameters stay as they are, and so do sets past any device's.
fn listed_by_set(mut pipeline: Pipeline) -> Pipeline {
    const MOST_SETS: u32 = 32;
    if !pipeline.root_parameters.is_empty() || pipeline.resources().any(|(set, _)| set >= MOST_SETS) {
        return pipeline;
    }
    let mut sets = vec![Vec::new(); pipeline.sets.len()];
    for (position, list) in pipeline.sets.into_iter().enumerate() {
        for mut resource in list {
            let set = resource.vulkan.as_mut().and_then(|at| at.set.take()).map_or(position, |set| set as usize);
            sets.resize(sets.len().max(set + 1), Vec::new());
            sets[set].push(resource);
        }
    }
    pipeline.sets = sets;
    pipeline
}

/// What a shader is run on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// Without one, inputs are invented from the shader's declarations.
    pub pipeline: Option<PipelineFile>,
    /// The seed of invented inputs.
    pub seed: u64,
    /// How many inputs to invent, if not the usual number.
    pub count: Option<u32>,
    /// The most steps that a run of the shader may take, if not the usual number.
    pub fuel: Option<u64>,
    /// If empty, several sizes that the shader allows.
    pub wave_sizes: Vec<u32>,
    /// What invented inputs are held to.
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// Pipelines, each with a wave size, to run besides those that are invented.
    pub solved: Vec<(PipelineFile, u32)>,
}

/// One thing to check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// The shader as its author means it.
    pub shader: Shader,
    /// With this, no pass is run: it is compared with `shader`.
    pub after: Option<Shader>,
    /// What it is run on.
    pub inputs: Inputs,
    /// The subject's passes to run, if not its usual ones.
    pub passes: Option<Vec<String>>,
    /// Where to look for the cause, to save a search: only these rules of our guilty pass, or first this pass of DXC's.
    pub suspects: Vec<String>,
}

impl Case {
    /// A shader under the usual passes, on invented inputs.
    pub fn new(shader: Shader) -> Self {
        Self { shader, after: None, inputs: Inputs::default(), passes: None, suspects: Vec::new() }
    }

    /// Only the reducer names suspects.
    pub(crate) fn is_being_reduced(&self) -> bool {
        !self.suspects.is_empty()
    }

    fn map_shaders(&self, convert: impl Fn(&Shader) -> Shader + Copy) -> Self {
        let (inputs, passes, suspects) = (self.inputs.clone(), self.passes.clone(), self.suspects.clone());
        Self { shader: convert(&self.shader), after: self.after.as_ref().map(convert), inputs, passes, suspects }
    }

    /// The same case with its SPIR-V as its pipeline specialises that, if it does.
    pub(crate) fn specialised(&self) -> Option<Self> {
        let mut shaders = [&self.shader].into_iter().chain(&self.after);
        let pipeline =
            self.inputs.pipeline.as_ref().filter(|_| shaders.any(|shader| shader.language() == Language::Spirv));
        let pipeline = pipeline?.parse().ok()?;
        let [stage] = &pipeline.shaders[..] else { return None };
        Some(self.map_shaders(|shader| shader.specialised(stage)))
    }

    pub(crate) fn in_text_form(&self) -> Self {
        self.map_shaders(Shader::in_text_form)
    }

    /// The same case in a form that needs no other file.
    pub(crate) fn standalone(&self) -> Self {
        let mut case = self.map_shaders(Shader::standalone);
        if let Some(Ok(pipeline)) = self.inputs.pipeline.as_ref().map(PipelineFile::parse) {
            case.inputs.pipeline = Some(PipelineFile::of(&pipeline));
        }
        case
    }
}
