//! Assembles the text that `spirv-dis` prints, led by rspirv's grammar.

mod lex;
mod number;

use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::{self, LogicalOperand, OperandKind as Kind, OperandQuantifier};
use rspirv::spirv::{self, Op};
use rustc_hash::FxHashMap;
use wavecheck_ir::Scalar;

use crate::binary::{self, Id};
use crate::error::{Error, Position, Result};
use crate::tables;
use lex::Token;

/// Turns assembly into the words of a binary.
pub fn assemble(text: &str) -> std::result::Result<Vec<u32>, Error> {
    assemble_with_lines(text).map(|(words, _)| words)
}

/// The words, and the line of each instruction.
pub(crate) fn assemble_with_lines(text: &str) -> Result<(Vec<u32>, Vec<u32>)> {
    let tokens = lex::tokens(text)?;
    let mut assembler = Assembler { rest: &tokens, ..Assembler::default() };
    let (mut words, mut lines) = (vec![spirv::MAGIC_NUMBER, version(text), 0, 0, 0], Vec::new());
    while let Some(&(_, line)) = assembler.rest.first() {
        let op = assembler.instruction();
        op.and_then(|op| binary::push(&mut words, op, &[&assembler.operands]))
            .map_err(|error| error.at(Position::Line(line)))?;
        lines.push(line);
    }
    words[3] = assembler.ids.len() as u32 + 1;
    Ok((words, lines))
}

/// The version in the heading comment, or else 1.6.
fn version(text: &str) -> u32 {
    let minor = text.lines().take(8).find_map(|line| line.strip_prefix("; Version: 1.")?.trim().parse::<u8>().ok());
    1 << 16 | u32::from(minor.unwrap_or(6)) << 8
}

fn named(name: &str) -> Option<&'static grammar::Instruction<'static>> {
    static BY_NAME: LazyLock<FxHashMap<&str, &grammar::Instruction>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|row| (row.opname, row)).collect());
    if let Some(newer) = binary::NEWER_OPS.iter().find(|row| row.0 == name) {
        return binary::grammar(newer.1);
    }
    // The grammar keeps one name for each opcode; older tools print it with another vendor's suffix.
    BY_NAME.get(name).copied().or_else(|| {
        let stem = ["KHR", "EXT", "NV", "GOOGLE"].iter().find_map(|suffix| name.strip_suffix(suffix))?;
        ["", "KHR", "EXT"].iter().find_map(|suffix| BY_NAME.get(&*format!("{stem}{suffix}")).copied())
    })
}

#[derive(Clone, Copy)]
struct Number {
    scalar: Scalar,
    signed: bool,
}

#[derive(Default)]
struct Assembler<'a> {
    rest: &'a [(Token<'a>, u32)],
    ids: FxHashMap<&'a str, Id>,
    /// For each scalar type, and each value of one.
    numbers: FxHashMap<Id, Number>,
    sets: FxHashMap<Id, String>,
    /// Of the instruction in hand.
    operands: Vec<u32>,
}

impl<'a> Assembler<'a> {
    fn id(&mut self, name: &'a str) -> Id {
        let next = self.ids.len() as Id + 1;
        *self.ids.entry(name).or_insert(next)
    }

    /// The next token, unless it begins another instruction.
    fn peek(&self) -> Option<&'a Token<'a>> {
        let is_opcode = |word: &str| word.strip_prefix("Op").is_some_and(|name| name.starts_with(char::is_uppercase));
        match self.rest {
            [] | [(Token::Id(_), _), (Token::Equals, _), ..] => None,
            [(Token::Word(word), _), ..] if is_opcode(word) => None,
            [(token, _), ..] => Some(token),
        }
    }

    fn next(&mut self) -> Result<&'a Token<'a>> {
        let token = self.peek().ok_or_else(|| Error::invalid("an operand is missing"))?;
        self.rest = &self.rest[1..];
        Ok(token)
    }

    fn word(&mut self) -> Result<&'a str> {
        match self.next()? {
            Token::Word(word) => Ok(word),
            _ => Err(Error::invalid("expected a name or a number")),
        }
    }

    fn instruction(&mut self) -> Result<Op> {
        let (mut result, name, rest) = match self.rest {
            [(Token::Id(id), _), (Token::Equals, _), (Token::Word(name), _), rest @ ..] => (Some(*id), name, rest),
            [(Token::Word(name), _), rest @ ..] => (None, name, rest),
            _ => return Err(Error::invalid("expected an instruction")),
        };
        let row = name.strip_prefix("Op").and_then(named);
        let row = row.ok_or_else(|| Error::invalid(format!("unknown instruction `{name}`")))?;
        self.rest = rest;
        self.operands.clear();
        for operand in row.operands {
            if operand.kind == Kind::IdResult {
                let id = result.take().ok_or_else(|| Error::invalid(format!("`{name}` needs a result id")))?;
                let id = self.id(id);
                self.operands.push(id);
            } else {
                self.quantified(row.opcode, operand)?;
            }
        }
        if result.is_some() || self.peek().is_some() {
            return Err(Error::invalid(format!("`{name}` has too many operands")));
        }
        self.remember(row);
        Ok(row.opcode)
    }

    /// Notes what later literals depend on.
    fn remember(&mut self, row: &grammar::Instruction) {
        let has_type = row.operands.first().is_some_and(|operand| operand.kind == Kind::IdResultType);
        let (id, scalar, signed) = match (row.opcode, &*self.operands) {
            (Op::TypeInt, &[id, width, signed]) => (id, Scalar::int(width), signed != 0),
            (Op::TypeFloat, &[id, width, ..]) => (id, tables::float(width), false),
            (Op::ExtInstImport, &[id, ref name @ ..]) => return drop(self.sets.insert(id, binary::string(name))),
            (_, &[ty, id, ..]) if has_type => (id, self.numbers.get(&ty).map(|number| number.scalar), false),
            _ => return,
        };
        let signed = signed || has_type && self.numbers.get(&self.operands[0]).is_some_and(|number| number.signed);
        self.numbers.extend(scalar.map(|scalar| (id, Number { scalar, signed })));
    }

    fn quantified(&mut self, op: Op, operand: &LogicalOperand) -> Result<()> {
        match operand.quantifier {
            OperandQuantifier::One => self.operand(op, operand.kind),
            OperandQuantifier::ZeroOrOne if self.peek().is_some() => self.operand(op, operand.kind),
            OperandQuantifier::ZeroOrOne => Ok(()),
            OperandQuantifier::ZeroOrMore => {
                while self.peek().is_some() {
                    self.operand(op, operand.kind)?;
                }
                Ok(())
            }
        }
    }

    fn operand(&mut self, op: Op, kind: Kind) -> Result<()> {
        match kind {
            Kind::IdResultType | Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => match self.peek() {
                Some(Token::Id(_)) | None => self.plain(),
                _ => Err(Error::invalid("expected an id")),
            },
            Kind::LiteralInteger | Kind::LiteralString => self.plain(),
            Kind::LiteralContextDependentNumber => self.typed_literal(),
            Kind::PairLiteralIntegerIdRef => self.typed_literal().and_then(|()| self.plain()),
            Kind::PairIdRefLiteralInteger | Kind::PairIdRefIdRef => self.plain().and_then(|()| self.plain()),
            Kind::LiteralExtInstInteger | Kind::LiteralSpecConstantOpInteger => {
                let word = self.word()?;
                let opcode = match kind {
                    Kind::LiteralExtInstInteger => self.extended(word),
                    _ => named(word).map(|row| row.opcode as u32),
                };
                self.operands.push(opcode.ok_or_else(|| Error::invalid(format!("unknown instruction `{word}`")))?);
                self.parameters(true)
            }
            _ => {
                let word = self.word()?;
                let newer = || binary::NEWER_ENUMERANTS.iter().find(|row| row.0 == word).map(|row| row.1);
                let value = enumerant(kind, word)
                    .or_else(newer)
                    .ok_or_else(|| Error::invalid(format!("unknown {kind:?} `{word}`")))?;
                self.operands.push(value);
                match (kind, spirv::Decoration::from_u32(value)) {
                    (Kind::Decoration, Some(decoration)) => (Operand::Decoration(decoration).additional_operands())
                        .iter()
                        .try_for_each(|parameter| self.quantified(op, parameter)),
                    (Kind::ExecutionMode | Kind::ImageOperands | Kind::MemoryAccess | Kind::LoopControl, _) => {
                        self.parameters(false)
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    /// Takes the ids and numbers that follow. Only debug information has names among them, and it is not read.
    fn parameters(&mut self, skip_names: bool) -> Result<()> {
        while let Some(token) = self.peek() {
            match token {
                Token::Word(word) if word.starts_with(char::is_alphabetic) && skip_names => {
                    self.next()?;
                    self.operands.push(0);
                }
                Token::Word(word) if word.starts_with(char::is_alphabetic) => break,
                _ => self.plain()?,
            }
        }
        Ok(())
    }

    /// An id, a string or a 32-bit number.
    fn plain(&mut self) -> Result<()> {
        let word = match self.next()? {
            Token::Id(name) => self.id(name),
            Token::Word(word) => number::integer(word, 32).ok_or_else(|| bad_number(word))? as u32,
            Token::Text(text) => {
                self.operands.extend(binary::string_words(text));
                return Ok(());
            }
            Token::Equals => return Err(Error::invalid("unexpected `=`")),
        };
        self.operands.push(word);
        Ok(())
    }

    /// A literal with the type of the first operand: a constant's type, or a switch's selector.
    fn typed_literal(&mut self) -> Result<()> {
        let word = self.word()?;
        let number = self.operands.first().and_then(|id| self.numbers.get(id));
        let &Number { scalar, signed } = number.ok_or_else(|| Error::invalid("this literal has no numeric type"))?;
        let bits = if scalar.is_float() { number::float(word, scalar) } else { number::integer(word, scalar.bits()) };
        let bits = bits.ok_or_else(|| bad_number(word))?;
        let bits = if signed { scalar.signed(bits) as u64 } else { bits & scalar.mask() };
        self.operands.extend(&[bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize]);
        Ok(())
    }

    fn extended(&self, word: &str) -> Option<u32> {
        let table = match self.sets.get(self.operands.last()?)?.as_str() {
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => return word.parse().ok(),
            tables::GLSL_SET => &grammar::GLSL_STD_450_INSTRUCTION_TABLE,
            tables::AMD_BALLOT_SET => &grammar::SPV_AMD_SHADER_BALLOT_INSTRUCTION_TABLE,
            tables::AMD_MINMAX_SET => &grammar::SPV_AMD_SHADER_TRINARY_MINMAX_INSTRUCTION_TABLE,
            tables::DEBUG_SET => &grammar::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE,
            "NonSemantic.DebugPrintf" => &grammar::NONSEMANTIC_DEBUGPRINTF_INSTRUCTION_TABLE,
            "OpenCL.DebugInfo.100" => &grammar::OPENCL_DEBUGINFO_100_INSTRUCTION_TABLE,
            "SPV_AMD_gcn_shader" => &grammar::SPV_AMD_GCN_SHADER_INSTRUCTION_TABLE,
            _ => return None,
        };
        table.iter().find(|row| row.opname == word).map(|row| row.opcode.into())
    }
}

fn bad_number(word: &str) -> Error {
    Error::invalid(format!("`{word}` is not a number of this type"))
}

fn enumerant(kind: Kind, word: &str) -> Option<u32> {
    macro_rules! kinds {
        (masks: $($mask:ident)*; values: $($value:ident)*) => {
            match kind {
                $(Kind::$mask => mask::<spirv::$mask>(word),)*
                $(Kind::$value => word.parse::<spirv::$value>().ok().map(|value| value as u32),)*
                Kind::Dim => format!("Dim{word}").parse::<spirv::Dim>().ok().map(|value| value as u32),
                _ => None,
            }
        };
    }
    kinds! {
        masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess;
        values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass ImageFormat
            FPRoundingMode LinkageType AccessQualifier FunctionParameterAttribute Decoration BuiltIn GroupOperation
            Capability PackedVectorFormat FPEncoding
    }
}

/// Reads `Bias|ConstOffset`, where rspirv's names are `BIAS` and `CONST_OFFSET`.
fn mask<F: bitflags::Flags<Bits = u32>>(word: &str) -> Option<u32> {
    word.split('|').try_fold(0, |bits, part| {
        let spellings = [part, part.trim_end_matches("KHR")];
        let matches = |name: String| spellings.iter().any(|spelling| name.eq_ignore_ascii_case(spelling));
        F::FLAGS.iter().find(|flag| matches(flag.name().replace('_', ""))).map(|flag| bits | flag.value().bits())
    })
}
