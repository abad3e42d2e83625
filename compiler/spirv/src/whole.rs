//! Whether a module is all there.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use crate::assemble::assemble;
use crate::binary::{self, Instruction};
use crate::error::{Error, Result};

/// What shows that a binary or assembly is cut short or garbled. A module may have nothing of the kind and still be
/// invalid, but one that has is invalid whatever features it uses.
pub fn damage(bytes: &[u8]) -> Option<Error> {
    let Some(words) = binary::words(bytes) else {
        let text = String::from_utf8_lossy(bytes);
        return match assemble(&text) {
            Ok(words) => check(&words).err().filter(|error| !error.unsupported),
            // It may only have a word that the assembler does not know.
            Err(error) => (text.rfind("OpFunctionEnd") <= text.rfind("OpLabel")).then_some(error),
        };
    };
    words.and_then(|words| check(&words)).err().filter(|error| !error.unsupported)
}

fn check(words: &[u32]) -> Result<()> {
    let instructions = binary::instructions(words, &[])?;
    let all = |op| instructions.iter().filter(move |instruction: &&Instruction| instruction.op == op);
    let functions: FxHashSet<u32> = all(Op::Function).map(|function| function.id).collect();
    if functions.is_empty() || all(Op::FunctionEnd).count() != functions.len() {
        return Err(Error::invalid("a function is missing or never ended"));
    }
    for (op, position) in [(Op::EntryPoint, 1), (Op::FunctionCall, 0)] {
        for user in all(op) {
            if !functions.contains(&user.word(position)?) {
                return Err(user.invalid("names no function"));
            }
        }
    }
    Ok(())
}
