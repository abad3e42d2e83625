//! wavecheck's IR: SSA in a tree of regions, with its op table, text form and verifier.
//!
//! # Control flow
//! A [`Function`] is a tree of [`Region`]s. A region is a list of instructions whose last, and only its
//! last, is a terminator. The constructs `scope`, `if`, `switch` and `loop` are instructions that own
//! regions, and a construct's [`Inst`] id is its label: `exit` leaves any enclosing construct with its
//! results, and `repeat` starts the next iteration of any enclosing loop. A value is visible after its
//! definition in its own region and the regions nested there, and nowhere else.
//!
//! # Lane rule
//! Two lanes of a wave execute an op together exactly when they reach it through the same call sites and
//! in the same iteration of every enclosing loop. A lane that leaves a construct waits at its end.
//!
//! # Memory
//! Values have no layout. A pointer into a buffer carries a [`Layout`] that gives the byte offset of each
//! scalar of its pointee. Other memory is a sequence of scalars with no visible padding.

#![warn(missing_docs)]

mod builder;
mod claims;
mod constant;
mod edit;
mod flags;
mod function;
mod instrumentation;
mod marks;
mod module;
mod names;
mod op;
mod ports;
mod rays;
mod resource;
mod same;
mod scoping;
mod stage;
mod system;
mod text;
mod types;
mod typing;
mod verify;

pub use builder::Builder;
pub use claims::{Claim, Claims};
pub use constant::Constant;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use edit::Cloner;
pub use flags::ShaderFlags;
pub use function::{Args, Def, Function, Inst, InstData, Loc, Origin, Region, RegionData, Value};
pub use instrumentation::{DebugError, DebugRecord, descriptor_state};
pub use marks::Marks;
pub use module::{
    Api, Denorm, Entry, EntryFlags, FuncId, Global, GlobalId, Interface, Interpolation, Language, Module, Precision,
    Rate, Renumbering, Target, Topology, Version, WaveSizes,
};
pub use names::{COMPONENTS, NamedScalar, Names, PathStep};
pub use op::{
    AtomicOp, BarrierMode, Class, ImageOperands, Imm, ImmKind, MapResult, Op, OpInfo, Opaque, Props, Reduction,
    Signature, Tolerance,
};
pub use ports::Ports;
pub use rays::RayValue;
pub use resource::{
    Access, Binding, Coherence, HandleType, Register, RegisterClass, Resource, ResourceId, Shape, VulkanBinding,
};
pub use scoping::close_scopes;
pub use stage::{Domain, InputPrimitive, Partitioning, Primitives, Stage, StageInfo, Winding};
pub use system::SystemValue;
pub use text::{ParseError, Style, is_ir_text, parse, parse_all};
pub use types::{Aggregate, Layout, LayoutData, Pointer, Scalar, Space, Type, Types};
pub use verify::{MAX_GROUP_THREADS, MAX_LEAVES, MAX_NESTING, VerifyError, verify};
