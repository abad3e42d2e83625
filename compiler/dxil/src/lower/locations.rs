//! Gives each instruction a place: its debug line where it has one, else its line in the DXIL text.

use rustc_hash::FxHashMap;
use wavecheck_ir::Loc;

use crate::error::Position;
use crate::llvm::{self, Instruction, Name};

/// The name of file 0.
const TEXT: &str = "<dxil>";

#[derive(Default)]
pub(super) struct Locations {
    files: FxHashMap<String, u16>,
    /// The first instruction that was given each debug line.
    positions: FxHashMap<Loc, Position>,
}

impl Locations {
    pub fn in_text(at: Position) -> Loc {
        Loc { file: 0, line: at.line, column: at.column.try_into().unwrap_or(0) }
    }

    pub fn of<'a, T>(&mut self, source: &'a llvm::Module<'a>, instruction: &Instruction<'a, T>) -> Loc {
        self.debug_line(source, instruction).unwrap_or_else(|| Self::in_text(instruction.at))
    }

    fn debug_line<'a, T>(&mut self, source: &'a llvm::Module<'a>, instruction: &Instruction<'a, T>) -> Option<Loc> {
        let node = source.node(Name::Number(instruction.attachment("dbg")?));
        let line = node.field("line").int().filter(|&line| line > 0)?;
        let column = node.field("column").int().and_then(|column| column.try_into().ok()).unwrap_or(0);
        let name = node.field("scope").field("file").field("filename").text()?;
        let next = u16::try_from(self.files.len() + 1).ok()?;
        let loc = Loc { file: *self.files.entry(name).or_insert(next), line, column };
        self.positions.entry(loc).or_insert(instruction.at);
        Some(loc)
    }

    /// Where in the text an instruction with this place is.
    pub fn position(&self, loc: Loc) -> Position {
        let in_text = Position { line: loc.line.max(1), column: loc.column.max(1).into() };
        self.positions.get(&loc).copied().unwrap_or(in_text)
    }

    pub fn files(&self) -> Vec<String> {
        let mut files: Vec<_> = self.files.clone().into_iter().chain([(TEXT.to_owned(), 0)]).collect();
        files.sort_unstable_by_key(|&(_, index)| index);
        files.into_iter().map(|(name, _)| name).collect()
    }
}
