//! The oracle: decides whether one module refines another.
//!
//! `after` may be more defined than `before`, never less. What could not be compared is never counted as equal, and an
//! input on which `before` is undefined proves nothing.

mod baseline;
pub mod bind;
mod cases;
mod cell;
mod compare;
mod conduct;
mod contracts;
mod coverage;
mod effects;
pub mod execute;
mod explain;
mod extent;
mod features;
mod finding;
pub mod invent;
mod judgement;
mod marks;
mod mesh;
mod obstacles;
mod outputs;
mod pictures;
mod pins;
mod precision;
mod records;
mod roundings;
mod schedules;
mod search;
mod slice;
mod solved;
mod tally;
mod trail;
mod warnings;

pub use baseline::{Baseline, Rules};
pub use cases::{Case, Plan, WAVE_SIZES};
pub use contracts::match_by_location;
pub use coverage::Lines;
pub use extent::{Extent, Gap, Why};
pub use finding::{Finding, Kind, LaneChange, Side};
pub use judgement::{Doubt, Judgement, Reason};
pub use pictures::Picture;
pub use pins::Pin;
pub use slice::LineState;
pub use trail::Computation;
pub use warnings::{Warning, WarningKind};
pub use wavecheck_interp::engine::Latitude;
