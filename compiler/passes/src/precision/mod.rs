//! Passes that spread `precise`, and passes that take the freedom left where it does not reach.

pub(crate) mod fuse;
pub(crate) mod half;
pub(crate) mod propagate;
pub(crate) mod reassociate;
pub(crate) mod relax;
