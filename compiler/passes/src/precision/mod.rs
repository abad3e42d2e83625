//! Passes that spread `precise`, and passes that take the freedom left where it does not reach.

pub(crate) mod propagate;
