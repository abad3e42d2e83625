//! What a module asks of the device that runs it.

use rspirv::spirv::{Capability, Decoration, ExecutionMode, ImageFormat, Op as S, StorageClass};
use wavecheck_ir::{AtomicOp, Scalar};

use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result};
use crate::import::Source;
use crate::tables::{self, to_ir};

/// One thing that a device may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Capability(Capability),
    /// With its first parameter, which for the modes of floats is a width.
    Mode(ExecutionMode, Option<u32>),
    /// On floats or on 64 bits. A load, a store or a comparison counts as an exchange.
    Atomic(AtomicOp, Scalar, StorageClass),
}

/// An image variable, whose view must be of the kind that it declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredImage {
    pub set: u32,
    pub binding: u32,
    /// `None` if its texels are floats.
    pub is_signed: Option<bool>,
    /// As assembly spells it, unless it is `Unknown`.
    pub format: Option<String>,
}

/// All that a module asks for.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub features: Vec<Need>,
    pub images: Vec<DeclaredImage>,
}

impl Needs {
    /// Reads them from a binary.
    pub fn of(words: &[u32]) -> std::result::Result<Self, Error> {
        let instructions = binary::instructions(words, &[])?;
        let source = Source::new(&instructions)?;
        let mut needs = Self::default();
        for inst in &instructions {
            let need = match inst.op {
                S::Capability => Some(Need::Capability(inst.enumerant(0, Capability::from_u32)?)),
                S::ExecutionMode | S::ExecutionModeId => {
                    ExecutionMode::from_u32(inst.word(1)?).map(|mode| Need::Mode(mode, inst.operands.get(2).copied()))
                }
                S::Variable => {
                    needs.images.extend(image(&source, inst.id)?);
                    None
                }
                _ => atomic(&source, inst)?,
            };
            needs.features.extend(need.filter(|need| !needs.features.contains(need)));
        }
        Ok(needs)
    }
}

fn atomic(source: &Source, inst: &Instruction) -> Result<Option<Need>> {
    let op = match inst.op {
        S::AtomicLoad | S::AtomicStore | S::AtomicCompareExchange => AtomicOp::Exchange,
        S::AtomicIIncrement | S::AtomicIDecrement | S::AtomicISub => AtomicOp::Add,
        op => match to_ir(tables::ATOMICS, op) {
            Some(op) => op,
            None => return Ok(None),
        },
    };
    let (class, pointee) = source.pointer(inst.word(0)?)?;
    let ty = source.def(pointee)?;
    let scalar = match ty.op {
        S::TypeFloat => tables::float(ty.word(0)?),
        S::TypeInt => (ty.word(0)? == 64).then_some(Scalar::I64),
        _ => None,
    };
    Ok(scalar.map(|scalar| Need::Atomic(op, scalar, class)))
}

fn image(source: &Source, variable: Id) -> Result<Option<DeclaredImage>> {
    let Some(binding) = source.number(variable, Decoration::Binding) else { return Ok(None) };
    let mut ty = source.def(source.pointer(variable)?.1)?;
    // Types that hold themselves are damage, so the walk has an end.
    for _ in 0..u8::MAX {
        if matches!(ty.op, S::TypeArray | S::TypeRuntimeArray | S::TypeSampledImage) {
            ty = source.def(ty.word(0)?)?;
        }
    }
    if ty.op != S::TypeImage {
        return Ok(None);
    }
    let texel = source.def(ty.word(0)?)?;
    let format = ty.enumerant(6, ImageFormat::from_u32)?;
    Ok(Some(DeclaredImage {
        set: source.number(variable, Decoration::DescriptorSet).unwrap_or(0),
        binding,
        is_signed: (texel.op == S::TypeInt).then(|| texel.operands.get(1) == Some(&1)),
        format: (format != ImageFormat::Unknown).then(|| format!("{format:?}")),
    }))
}
