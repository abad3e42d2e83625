//! LLVM 3.7 assembly: its syntax tree and parser. Nothing here knows about shaders.

mod instruction;
mod lexer;
mod metadata;
mod parser;
mod syntax;

pub(crate) use metadata::{Metadata, Node};
pub(crate) use parser::parse;
pub(crate) use syntax::{
    Block, Function, Global, Instruction, Module, Name, Operand, Operation, Phi, Terminator, Ty, Val,
};
