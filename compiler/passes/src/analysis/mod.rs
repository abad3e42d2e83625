//! What the passes find out about a function before they change it.

mod alias;
mod loops;
mod safety;
mod tree;
mod uniformity;
mod uses;

pub(crate) use alias::{Accesses, Aliases, Object, is_volatile, root_pointer};
pub(crate) use loops::{Loop, Trips};
pub(crate) use safety::{is_defined, is_safe_address, is_speculatable, takes_derivatives};
pub(crate) use tree::{Tree, chosen_region};
pub(crate) use uniformity::{Uniformity, uniformity};
pub(crate) use uses::{UseCounts, Users};
