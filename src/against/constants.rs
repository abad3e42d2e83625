//! A shader's constants by name: those that a user has set, and those that it would help to set.

use std::borrow::Cow;

use wavecheck_ir::{Language, Module};
use wavecheck_oracle::{Baseline, Pin};

use super::load_reference;
use crate::input::{Case, Setting};
use crate::sys::{About, Result};

const MOST_SUGGESTED: usize = 2;

/// A form of the shader that has the names, laid out as `reference` is. What our emitter writes has none.
fn named<'a>(case: &Case, reference: &'a Module) -> Result<Cow<'a, Module>> {
    if reference.constant_names.is_empty() && case.shader.language() == Language::Hlsl {
        return load_reference(&case.shader, reference.target.language).map(Cow::Owned);
    }
    Ok(Cow::Borrowed(reference))
}

/// What the case's settings mean for `reference`, and those that name nothing in it.
pub(crate) fn pins(case: &Case, reference: &Module) -> Result<(Vec<Pin>, Vec<Setting>)> {
    if case.inputs.settings.is_empty() || case.inputs.pipeline.is_some() {
        return Ok(Default::default());
    }
    Setting::resolve(&case.inputs.settings, &*named(case, reference)?).about(&case.shader.path)
}

/// Examples of settings for the constants that stood in the way of a search.
pub(super) fn suggestions(case: &Case, baseline: &Baseline) -> Vec<Setting> {
    let reference = baseline.module();
    let (Ok(named), Ok((pins, _))) = (named(case, reference), pins(case, reference)) else { return Vec::new() };
    let scalars = named.named_scalars();
    let name = |(resource, offset)| {
        let buffer = &reference.resources[resource].name;
        let is_set = pins.iter().any(|pin| pin.buffer.name == *buffer && pin.offset == offset);
        scalars.iter().find(|it| !is_set && it.offset == offset && named.resources[it.resource].name == *buffer)
    };
    let obstacles = baseline.obstacles().into_iter().filter_map(name);
    obstacles.take(MOST_SUGGESTED).map(|scalar| Setting::example(scalar, &scalars)).collect()
}
