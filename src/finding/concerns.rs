//! Tells the causes among a shader's warnings from what follows from them.

use serde::Serialize;

use crate::input::{Level, Terms, Warning, WarningKind};

/// A warning that is worth reading.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Concern {
    #[serde(flatten)]
    pub warning: Warning,
    /// Whether it fails the check.
    #[serde(rename = "denied")]
    pub is_denied: bool,
    /// The same thing in other places, and what it leads to.
    pub related: Vec<Warning>,
}

/// Whether a warning of one kind is likely to be all that is behind a later one of another.
fn explains(cause: &Warning, later: &Warning) -> bool {
    use WarningKind::*;
    match (cause.kind, later.kind) {
        (UndefinedValue, UndefinedValue) => true,
        (earlier, kind) if earlier == kind => cause.message == later.message,
        (
            UndefinedBehaviour | DivergentBarrier | Race,
            UndefinedValue | PossibleUndefinedBehaviour | Endless | WaveSize,
        ) => true,
        (UndefinedValue, PossibleUndefinedBehaviour | Endless | WaveSize) | (DivergentBarrier, Race) => true,
        _ => false,
    }
}

impl Concern {
    /// `warnings` are in the order in which runs met them. One that is denied is never hidden under one that is not.
    pub fn among(warnings: &[Warning], terms: &Terms) -> Vec<Self> {
        let mut concerns: Vec<Self> = Vec::new();
        for warning in warnings {
            let is_denied = terms.level(warning.kind) == Level::Deny;
            match concerns.iter_mut().find(|cause| explains(&cause.warning, warning) && (cause.is_denied || !is_denied))
            {
                Some(cause) => cause.related.push(warning.clone()),
                None => concerns.push(Self { warning: warning.clone(), is_denied, related: Vec::new() }),
            }
        }
        concerns.retain(|concern| terms.level(concern.warning.kind) != Level::Allow);
        concerns
    }

    /// Its message and its kind, and how many more it stands for.
    pub fn headline(&self) -> String {
        let Warning { message, kind, .. } = &self.warning;
        match self.related.len() {
            0 => format!("{message} [{kind}]"),
            more => format!("{message} [{kind}; {more} more like it or from it]"),
        }
    }

    /// Whether another shader's is about the same line, as in a header that both include.
    pub fn repeats(&self, other: &Self) -> bool {
        self.warning.place.is_some() && self.warning == other.warning && self.is_denied == other.is_denied
    }
}
