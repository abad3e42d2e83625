//! Findings: what a pass broke, told as a story, grouped by cause and saved as a file.

pub(crate) mod advice;
mod cause;
mod changes;
mod concerns;
mod known;
mod ops;
mod outcome;
mod proof;
mod saved;
mod story;
pub(crate) mod uses;

use serde::{Deserialize, Serialize};
pub use wavecheck_oracle::Kind;

pub use cause::Cause;
pub(crate) use cause::{DISAGREEMENT, FRONT_END, LOWERING, agree, gist, is_same_pass};
pub use changes::{Change, Changes};
pub(crate) use concerns::Concern;
pub use known::Known;
pub use outcome::{Lines, Outcome, Required, Step, Uncompared, Unreached};
pub(crate) use outcome::{count, percent};
pub(crate) use proof::{Form, Trail};
pub use proof::{Proof, ProofStep};
pub(crate) use saved::DIFF;
pub use saved::Saved;
pub(crate) use story::{BAD, DIM, GOOD, STRONG, WARN, plain, printable};

use crate::input::Place;
use crate::sys::process;

/// The lanes of one wave. Each mask has a `1` or a `0` for each lane, lane 0 first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lanes {
    /// The op that ran with other lanes, and those lanes before and after.
    pub active: Option<(String, [String; 2])>,
    /// The lanes whose values differ.
    pub differing: Option<String>,
}

/// What a pixel shader drew, or an image that a shader wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Pixels in a row.
    pub width: usize,
    /// Red, green and blue of each pixel, row by row.
    #[serde(with = "hex")]
    pub rgb: Vec<u8>,
}

/// One op on the way to a wrong value, as the finding's thread ran it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Computation {
    /// Its source line.
    pub place: Option<Place>,
    /// The op, its operands and its result, such as `fmul 0.5, 3.0 = 1.5`.
    pub text: String,
    /// How many ops before it are left out.
    pub skipped: usize,
}

/// One way in which a pass changed what a shader does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// What sort of thing broke.
    #[serde(with = "crate::input::as_text")]
    pub kind: Kind,
    /// The pass that broke it.
    pub pass: String,
    /// The named rules of that pass without any one of which nothing breaks, the last to fire first.
    #[serde(default)]
    pub rules: Vec<String>,
    /// A trait of an outside tool's input without which nothing breaks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
    /// What happened.
    pub message: String,
    /// The wave size at which it shows.
    pub wave_size: Option<u32>,
    /// The thread in which it shows.
    pub thread: Option<u64>,
    /// That thread's lane.
    pub lane: Option<u32>,
    /// The source line.
    pub place: Option<Place>,
    /// The value before and after.
    pub values: Option<[String; 2]>,
    /// That wave's lanes.
    pub lanes: Lanes,
    /// The picture before and after.
    pub images: Option<[Image; 2]>,
    /// Where those two differ, brighter for more.
    #[serde(default)]
    pub difference: Option<Image>,
    /// Before and after, the ops that lead from values which both sides have to the one that differs.
    #[serde(default)]
    pub trails: [Vec<Computation>; 2],
    /// The IR that the pass changed.
    pub changes: Changes,
    /// What else a reader should know, such as a promise that the module did not ask for.
    pub notes: Vec<String>,
    /// Commands that show it without wavecheck.
    pub commands: Vec<String>,
    /// The name and text of each file that those commands need besides the shader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<(String, String)>,
}

impl Finding {
    /// A finding with no details yet.
    pub(crate) fn new(kind: Kind, pass: &str, message: impl Into<String>) -> Self {
        Self {
            kind,
            pass: pass.into(),
            rules: Vec::new(),
            needs: None,
            message: message.into(),
            wave_size: None,
            thread: None,
            lane: None,
            place: None,
            values: None,
            lanes: Lanes::default(),
            images: None,
            difference: None,
            trails: Default::default(),
            changes: Changes::default(),
            notes: Vec::new(),
            commands: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Whether a pass or a tool ran out of time.
    pub(crate) fn has_hung(&self) -> bool {
        let says = |words| self.message.contains(words);
        self.kind == Kind::Crash && (says(process::HUNG) || says(process::HUNG_FOR))
    }

    /// "rule a", or "rule a or b" where it takes both to break the shader.
    pub(crate) fn rule(&self) -> Option<String> {
        (!self.rules.is_empty()).then(|| format!("rule {}", self.rules.join(" or ")))
    }

    /// "wave size 8, thread 13, lane 5", or as much of it as is known.
    pub(crate) fn whereabouts(&self) -> String {
        let facts =
            [("wave size", self.wave_size.map(u64::from)), ("thread", self.thread), ("lane", self.lane.map(u64::from))];
        facts.iter().filter_map(|&(name, number)| Some(format!("{name} {}", number?))).collect::<Vec<_>>().join(", ")
    }
}
