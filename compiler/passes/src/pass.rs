//! What a pass is, what it is told, and how it fails.

use std::cell::RefCell;

use wavecheck_ir::Module;

use crate::Fault;

/// A transformation of a module.
pub trait Pass: Send + Sync {
    /// Its name on the command line.
    fn name(&self) -> &str;

    /// What it does, in one line.
    fn summary(&self) -> &str;

    /// The names of the passes that must have run first. One that rewrites floats names `propagate-precise`.
    fn requires(&self) -> &[&str] {
        &[]
    }

    /// What it changes on purpose.
    fn intent(&self) -> Intent {
        Intent::empty()
    }

    /// Says whether it changed anything, truthfully: a module said to be unchanged is not checked again.
    ///
    /// # Errors
    /// When it would pass a limit. It leaves a valid module.
    fn run(&self, module: &mut Module, context: &Context) -> Result<bool, PassError>;
}

bitflags::bitflags! {
    /// The changes that a pass is meant to make, which are no findings.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Intent: u8 {
        /// Float work that is not precise may drop to 16 bits.
        const PRECISION = 1 << 0;
        /// The shader may come to need a feature that it did not need.
        const FEATURES = 1 << 1;
        /// An access through a bad descriptor, or out of bounds, is logged and skipped.
        const BAD_DESCRIPTORS = 1 << 2;
    }
}

/// The settings of one run of the passes.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The fault that is switched on.
    pub fault: Option<Fault>,
    /// No pass may take the module's [`crate::id_count`] past this.
    pub max_id_bound: Option<u32>,
    /// A kind of rewrite that no pass may make. The one whose absence cures a finding is its cause.
    pub disabled_rule: Option<&'static str>,
    /// The kinds of rewrite made since this was last emptied, each once.
    pub rules_fired: RefCell<Vec<&'static str>>,
}

impl Context {
    /// Whether a pass may make the kind of rewrite with this name. It asks when it is about to.
    pub fn rule(&self, name: &'static str) -> bool {
        let allowed = self.disabled_rule != Some(name);
        let mut fired = self.rules_fired.borrow_mut();
        if allowed && !fired.contains(&name) {
            fired.push(name);
        }
        allowed
    }
}

/// Why a pass gave up. Neither is a bug in the pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "some names say it all")]
pub enum PassError {
    #[error("out of ids: the result needs {needed}, and --max-id-bound is {bound}")]
    OutOfIds { needed: usize, bound: u32 },
    #[error("{what} exceeds the limit of {limit}")]
    Limit { what: &'static str, limit: usize },
}
