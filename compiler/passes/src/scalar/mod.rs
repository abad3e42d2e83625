//! Passes over SSA values.

pub(crate) mod dce;
