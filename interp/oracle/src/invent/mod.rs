//! Invents the pipelines that a search starts from, and changes them as it asks.
//!
//! `trace` builds a graph of where numbers flow, and `operands` says what each op asks of them: an
//! index within its array, a divisor that is not zero, a constant to compare equal. These demands
//! travel back to the bytes and stage inputs that they depend on (`needs`), and a seed's `style`
//! picks numbers that meet them. All of it is a guess, which the search corrects where it matters.

mod alias;
mod control;
mod demand;
mod edit;
mod fill;
mod flow;
mod needs;
mod operands;
mod pins;
mod resize;
mod resources;
mod scene;
mod sizes;
mod stage;
mod style;
#[cfg(test)]
mod tests;
mod trace;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use wavecheck_ir::{Module, Stage};
use wavecheck_pipeline::{Pipeline, Shader};

pub(crate) use self::edit::{Editor, Spread};
use self::fill::Filler;
pub(crate) use self::fill::get;
use self::needs::{InputNeed, Needs, ResourceNeed, Say};
pub(crate) use self::sizes::Scale;
pub(crate) use self::style::{STYLE_COUNT, Style};

/// A pipeline that suits these modules, as the search would first try it.
pub fn invent(modules: &[&Module], seed: u64) -> Pipeline {
    Inventor::new(modules).draft(seed, Scale::Usual).pipeline
}

/// An invented pipeline, and the style that it began in.
#[derive(Clone)]
pub(crate) struct Draft {
    pub pipeline: Pipeline,
    pub style: Style,
}

/// What was learnt about the inputs of one shader, in one or more of its forms.
pub(crate) struct Inventor {
    needs: Needs,
    stage: Stage,
    entry: String,
    pins: Vec<crate::Pin>,
}

/// What one of a pipeline's buffers was invented for.
#[derive(Clone, Copy)]
enum Holds<'n> {
    Resource(&'n ResourceNeed),
    StageInput(&'n InputNeed),
    Payload,
}

impl Inventor {
    /// Keeps to inputs on which a device has little choice.
    pub(crate) fn suit_a_device(&mut self) {
        // It also specialises what the model has fixed at its default, such as the length of an array.
        self.needs.spec_constants.clear();
        // It may take the level of detail of a gradient a whole mip off.
        self.needs.resources.iter_mut().for_each(|need| need.has_one_mip = self.needs.uses_gradients);
    }

    /// Only the first module limits the inputs, and it decides the type of bytes on which the modules disagree.
    pub fn new(modules: &[&Module]) -> Self {
        let mut needs = Needs::default();
        for (index, module) in modules.iter().enumerate() {
            needs.add_module(module, if index == 0 { Say::Limits } else { Say::Suggests });
        }
        let first = modules.first();
        let name = first.map(|module| module.functions[module.entry.function].name.clone());
        let entry = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "main".into());
        Self { needs, stage: first.map_or(Stage::Compute, |module| module.entry.stage), entry, pins: Vec::new() }
    }

    /// The same seed gives the same pipeline on every platform.
    pub fn draft(&self, seed: u64, scale: Scale) -> Draft {
        let stage = if self.stage.runs() { self.stage } else { Stage::Compute };
        let shaders = vec![Shader { stage, entry: self.entry.clone(), specialization: Vec::new(), line: 0 }];
        let mut rng = Rng::with_seed(seed);
        let mut writer = Writer {
            needs: &self.needs,
            pipeline: Pipeline { shaders, sets: vec![Vec::new()], ..Pipeline::default() },
            filler: Filler { style: Style::new(seed, &self.needs, scale, &mut rng), rng },
            names: FxHashSet::default(),
            scenes: Vec::new(),
        };
        self.needs.resources.iter().for_each(|need| writer.resource(need));
        if stage.is_dispatched() {
            writer.groups()
        } else {
            writer.stage_inputs(stage)
        }
        // Last, so that the other buffers stay in the order of the holdings.
        writer.structures();
        Draft { pipeline: writer.pipeline, style: writer.filler.style }
    }

    /// One for each buffer of a pipeline, in the order in which they were written.
    fn holdings(&self) -> Vec<Holds<'_>> {
        let resources = self.needs.resources.iter().filter(|need| need.has_buffer()).map(Holds::Resource);
        let inputs = self.needs.inputs.iter().filter(|_| !self.stage.is_dispatched()).map(Holds::StageInput);
        resources.chain(inputs).chain((!self.needs.payload.0.is_empty()).then_some(Holds::Payload)).collect()
    }
}

struct Writer<'a> {
    needs: &'a Needs,
    pipeline: Pipeline,
    filler: Filler,
    names: FxHashSet<String>,
    /// The name of each array of scenes that is still to be written, and its length.
    scenes: Vec<(String, u32)>,
}

impl Writer<'_> {
    fn unique(&mut self, wanted: &str) -> String {
        let wanted = if wanted.is_empty() { "unnamed" } else { wanted };
        let taken = self.names.contains(wanted);
        let name = if taken { format!("{wanted}.{}", self.names.len()) } else { wanted.to_owned() };
        self.names.insert(name.clone());
        name
    }
}
