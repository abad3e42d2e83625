//! Passes over variables, loads and stores.

pub(crate) mod mem2reg;
pub(crate) mod sroa;
