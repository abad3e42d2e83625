//! Passes over SSA values.

pub(crate) mod dce;
pub(crate) mod gvn;
pub(crate) mod scalarize;
pub(crate) mod sccp;
