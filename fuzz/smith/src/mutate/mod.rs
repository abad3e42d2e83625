//! Small random changes to an existing shader, so that real code can seed a campaign.
//!
//! Unlike a generated program, a mutant may fail to compile, have undefined behaviour or not
//! terminate. The oracle sets those aside. A variant, if it compiles, does what its original does.

mod hlsl;
mod ir;
mod preserve;

pub use hlsl::mutate_hlsl;
pub use ir::mutate_ir;
pub use preserve::vary_hlsl;

/// A mutant differs from its original in one to this many places.
const MAX_MUTATIONS: u32 = 4;
