//! What the passes find out about a function before they change it.

mod alias;
mod tree;
mod uses;

pub(crate) use alias::{Object, root_pointer};
pub(crate) use tree::{Tree, chosen_region};
pub(crate) use uses::{UseCounts, Users};
