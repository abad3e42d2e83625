//! The front end's limits. Each is far above what real shaders need; going past one is an error that names it.

/// Bytes in one source file.
pub const FILE_SIZE: usize = 16 << 20;
/// `#include`s nested in one another.
pub const INCLUDE_DEPTH: usize = 64;
/// Bytes read in all, counting a file each time it is included.
pub const TOTAL_SOURCE_SIZE: usize = 128 << 20;
/// Tokens read from files and produced by macro expansion, together.
pub const TOKENS: usize = 4 << 20;
/// Bytes made by `#` and `##`.
pub const PASTED_BYTES: usize = 16 << 20;
/// Parameters of one macro.
pub const MACRO_PARAMETERS: usize = 256;
/// Macro calls nested in one another's arguments.
pub const MACRO_DEPTH: usize = 200;
/// Statements, parentheses, initialiser lists, declarations or types nested in one another.
pub const NESTING: usize = 200;
/// Cases that fall into the next, in a `switch` and those around it.
pub const FALL_THROUGHS: usize = 512;
/// Functions of one name in one scope.
pub const OVERLOADS: usize = 1024;
/// Templates being instantiated at once.
pub const TEMPLATE_DEPTH: usize = 256;
/// Template instances in one shader.
pub const TEMPLATE_INSTANCES: usize = 20_000;
/// Expressions, types and templates being worked out at once, of all kinds together.
pub const TOTAL_DEPTH: usize = 1024;
/// Expressions checked in one shader, counting each template instance and default argument anew.
pub const EXPRESSIONS: usize = 4 << 20;
/// Scalars in one variable or type.
pub const TYPE_SIZE: u64 = 1 << 20;
/// Arrays and structs nested in one another.
pub const TYPE_DEPTH: usize = 60;
/// Scalars that one cast or initialiser takes apart.
pub const FLATTENED_SIZE: u64 = 1 << 18;
/// Scalars in one stage input or output.
pub const SIGNATURE_SIZE: u64 = 4096;
/// IR instructions in one shader.
pub const INSTRUCTIONS: usize = 4 << 20;
/// Components of a vector.
pub const VECTOR_WIDTH: u32 = 1024;
/// Threads in a group.
pub const GROUP_THREADS: u64 = 1024;

/// Bytes of stack that compiling any source within these limits fits in.
pub const STACK_SIZE: usize = 8 << 20;
/// Control points of a patch.
pub const CONTROL_POINTS: u32 = 32;
/// Vertices that one thread of a geometry shader emits.
pub const EMITTED_VERTICES: u32 = 1024;
/// Threads of a geometry shader for each primitive.
pub const GEOMETRY_INSTANCES: u32 = 32;
/// Streams of a geometry shader.
pub const STREAMS: usize = 4;
/// Entry points of a library.
pub const ENTRY_POINTS: usize = 1024;
