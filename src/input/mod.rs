//! What a user hands over: shaders, pipelines, files with directives, projects, and the choice of a subject.

pub(crate) mod as_text;
pub(crate) mod bundle;
pub(crate) mod cache;
mod case;
mod directives;
mod document;
mod expectation;
pub(crate) mod pairs;
mod place;
mod preset;
pub(crate) mod project;
mod setting;
mod setup;
mod shader;
pub(crate) mod sources;
mod terms;

pub(crate) use bundle::{Directive, Part};
pub use case::{Case, Inputs, PipelineFile};
pub(crate) use document::{DETAILS_PART, Document, FINDING_EXTENSION, FINDING_FORMAT};
pub(crate) use expectation::Expectation;
pub use expectation::Verdict;
pub use place::{Place, Warning, WarningKind};
pub(crate) use preset::Preset;
pub(crate) use project::Variant;
pub use setting::Setting;
pub use setup::{ExtraPasses, Setup};
pub(crate) use setup::{LINK, TEMPLATE, last_tool};
pub use shader::Shader;
pub(crate) use shader::{Content, Reach, bytes_of, find_dxc, parse_options};
pub(crate) use sources::{Entry, Found, Overrides, Source};
pub(crate) use terms::{Level, Terms};
