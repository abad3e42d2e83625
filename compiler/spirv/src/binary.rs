//! The binary form: telling it and assembly from other files, and cutting words into instructions.

use std::sync::LazyLock;

use rspirv::grammar::{self, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

use crate::error::{Error, Position, Result};

pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;

/// Whether a file is SPIR-V: a binary of either byte order, or text that begins as assembly does.
pub fn is_spirv(bytes: &[u8]) -> bool {
    if byte_order(bytes).is_some() {
        return true;
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| line.starts_with(b"; SPIR-V") || !line.is_empty() && !line.starts_with(b";"));
    first.is_some_and(|line| line.starts_with(b"; SPIR-V") || line.starts_with(b"OpCapability"))
}

/// How to read a word, if the bytes begin with the magic number.
fn byte_order(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let magic = *bytes.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(magic) == MAGIC_NUMBER)
}

/// The words of a binary, or `None` for any other file.
pub(crate) fn words(bytes: &[u8]) -> Option<Result<Vec<u32>>> {
    let read = byte_order(bytes)?;
    Some(match bytes.as_chunks() {
        (words, []) => Ok(words.iter().copied().map(read).collect()),
        (_, rest) => Err(Error::invalid("the file ends inside a word").at(Position::Byte(bytes.len() - rest.len()))),
    })
}

/// The words that hold a string and its terminator.
pub(crate) fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.replace('\0', "").into_bytes();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The string that `words` begin with.
pub(crate) fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Appends one instruction.
pub(crate) fn push(words: &mut Vec<u32>, op: Op, parts: &[&[u32]]) -> Result<()> {
    let count = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    let count = u16::try_from(count).map_err(|_| Error::limit("words in one instruction", u16::MAX))?;
    words.push(u32::from(count) << 16 | op as u32);
    parts.iter().for_each(|part| words.extend_from_slice(part));
    Ok(())
}

/// Instructions that are newer than the grammar, with their opcodes and the older ones that mean the same to the model.
pub(crate) const NEWER_OPS: [(&str, u32, Op); 2] =
    [("PoisonKHR", 5158, Op::Undef), ("FreezeKHR", 5159, Op::CopyObject)];
pub(crate) const ARITHMETIC_POISON: u32 = 5157;
pub(crate) const NEWER_ENUMERANTS: [(&str, u32); 2] =
    [("PoisonFreezeKHR", 5156), ("ArithmeticPoisonKHR", ARITHMETIC_POISON)];

/// The grammar's own look-up is a linear search.
pub(crate) fn grammar(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    static BY_OPCODE: LazyLock<FxHashMap<u32, &grammar::Instruction>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|row| (row.opcode as u32, row)).collect());
    let opcode = NEWER_OPS.iter().find(|row| row.1 == opcode).map_or(opcode, |row| row.2 as u32);
    BY_OPCODE.get(&opcode).copied()
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// The id of the result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    pub operands: &'a [u32],
    pub position: Position,
}

impl<'a> Instruction<'a> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| self.invalid("has too few operands"))
    }

    /// The operands from `index` on.
    pub fn from(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    pub fn enumerant<T>(&self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        decode(word).ok_or_else(|| self.invalid(&format!("has the unknown enumerant {word}")))
    }

    pub fn invalid(&self, complaint: &str) -> Error {
        Error::invalid(format!("Op{:?} {complaint}", self.op)).at(self.position)
    }
}

/// Cuts a module into instructions. `lines` has the line of each, if the module was assembly.
pub(crate) fn instructions<'a>(words: &'a [u32], lines: &[u32]) -> Result<Vec<Instruction<'a>>> {
    let truncated = || Error::invalid("the file ends inside the header").at(Position::Byte(4 * words.len()));
    let mut rest = words.get(HEADER_WORDS..).ok_or_else(truncated)?;
    let mut list = Vec::with_capacity(rest.len() / 4);
    while let Some(&first) = rest.first() {
        let byte = Position::Byte(4 * (words.len() - rest.len()));
        let position = lines.get(list.len()).map_or(byte, |&line| Position::Line(line));
        let fail = |message: &str| Error::invalid(message).at(position);
        let (own, later) = rest.split_at_checked((first >> 16) as usize).ok_or_else(|| fail(TRUNCATED))?;
        let mut operands = own.get(1..).ok_or_else(|| fail("an instruction is zero words long"))?;
        let opcode = first & 0xffff;
        let row = grammar(opcode).ok_or_else(|| Error::unsupported(format!("opcode {opcode}")).at(position))?;
        let mut leading = |kind| match row.operands.iter().take(2).any(|operand| operand.kind == kind) {
            true => operands.split_off_first().copied().filter(|&id| id != 0).ok_or_else(|| fail("an id is missing")),
            false => Ok(0),
        };
        let (ty, id) = (leading(OperandKind::IdResultType)?, leading(OperandKind::IdResult)?);
        list.push(Instruction { op: row.opcode, ty, id, operands, position });
        rest = later;
    }
    Ok(list)
}

const TRUNCATED: &str = "the file ends inside an instruction";
