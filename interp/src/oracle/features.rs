//! Holds a module's shader flags against its code.
//!
//! This is not the `shader-flags` pass again. It brackets the answer: flags that the code certainly needs, and flags
//! that it possibly does, so that the quirks of each validator version fall in between.

use wavecheck_ir::{
    Binding, Function, HandleType, ImageOperands, Imm, InstData, Language, Marks, Module, Op, Scalar,
    ShaderFlags as Flags, Signature, Version,
};

use super::{Finding, Kind, Rules};

/// The flags for which [`Bracket::possible`] is complete.
const TRACKED: Flags = Flags::DOUBLES
    .union(Flags::INT64)
    .union(Flags::LOW_PRECISION)
    .union(Flags::DOUBLE_EXTENSIONS)
    .union(Flags::MSAD)
    .union(Flags::WAVE_OPS)
    .union(Flags::RESOURCE_HEAP)
    .union(Flags::SAMPLER_HEAP)
    .union(Flags::WRITABLE_MSAA)
    .union(Flags::ADVANCED_TEXTURE_OPS)
    .union(Flags::SAMPLE_CMP_GRADIENT_OR_BIAS)
    .union(Flags::MANY_UAVS);

/// An importer spells some ops out in other types, so these say nothing about imported code.
const OF_TYPES: Flags = Flags::DOUBLES.union(Flags::INT64).union(Flags::LOW_PRECISION).union(Flags::DOUBLE_EXTENSIONS);

/// More UAV slots than this need a flag.
const FEW_UAVS: u64 = 8;

#[derive(Default)]
struct Bracket {
    certain: Flags,
    possible: Flags,
}

/// `needs` has what the instructions of each side certainly need.
pub(super) fn check(before: &Module, after: &Module, needs: [Flags; 2], rules: Rules) -> Option<Finding> {
    // Flags that an earlier pass declared go stale as code is removed, which is no fault of the pass that removes it.
    let declared =
        after.declared_flags.filter(|&declared| !rules.is_own_pass || Some(declared) != before.declared_flags);
    let may_have_grown = !needs[0].contains(needs[1]) || before.resources != after.resources;
    let holds_features = rules.is_own_pass && !rules.may_add_features && may_have_grown;
    if declared.is_none() && !holds_features {
        return None;
    }
    let new = Bracket::of(after);
    let judged = if after.target.language == Language::Dxil { TRACKED - OF_TYPES } else { TRACKED };
    let finding = |flags: Flags, sentence: &str| {
        let names: Vec<_> = (flags & judged).iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        (!names.is_empty()).then(|| Finding::new(Kind::Contract, format!("{sentence}: {}", names.join(", "))))
    };
    let of_declared = declared.and_then(|declared| {
        finding(new.certain - declared, "the code needs shader flags that it does not declare")
            .or_else(|| finding(declared - new.possible, "it declares shader flags that the code does not need"))
    });
    of_declared.or_else(|| {
        holds_features.then(|| {
            finding(new.certain - Bracket::of(before).possible, "the shader now needs features that it did not")
        })?
    })
}

/// The flags that one instruction certainly needs.
#[inline]
pub(super) fn needed_by(module: &Module, function: &Function, data: &InstData) -> Flags {
    let info = data.op.info();
    let own = info.flags & (Flags::MSAD | Flags::WAVE_OPS);
    own | match (info.signature, &data.imm) {
        (Signature::Map(..), _) => {
            let [from, to] = [data.args[0], data.results[0]].map(|value| function.ty(value));
            if from.is_vector() && module.target.shader_model >= Version(6, 9) {
                return own;
            }
            let of_types = of_scalar(from.scalar(), data.marks) | of_scalar(to.scalar(), data.marks);
            of_types | flag_if(Flags::DOUBLE_EXTENSIONS, of_types.contains(Flags::DOUBLES) && is_extension(data.op))
        }
        (_, Imm::Image(optional)) => flag_if(
            Flags::SAMPLE_CMP_GRADIENT_OR_BIAS,
            optional.contains(ImageOperands::COMPARE) && optional.intersects(ImageOperands::GRAD | ImageOperands::BIAS),
        ),
        _ if data.op == Op::HeapHandle => match module.types.as_handle(function.ty(data.results[0])) {
            Some(handle) if handle.shape.is_sampler() => Flags::SAMPLER_HEAP,
            _ => Flags::RESOURCE_HEAP,
        },
        _ => Flags::empty(),
    }
}

/// Whether an op on doubles goes beyond what plain support for them promises.
fn is_extension(op: Op) -> bool {
    matches!(op, Op::FDiv | Op::Fma | Op::SToF | Op::UToF | Op::FToS | Op::FToU)
}

fn flag_if(flags: Flags, condition: bool) -> Flags {
    if condition { flags } else { Flags::empty() }
}

impl Bracket {
    fn of(module: &Module) -> Self {
        let mut bracket = Self::default();
        let mut used = vec![false; module.resources.len()];
        for id in module.reachable_functions() {
            let function = &module.functions[id];
            function.walk(function.body, &mut |inst| {
                bracket.add(module, function, &function[inst]);
                if let Imm::Resource(resource) = function[inst].imm {
                    used[resource.as_u32() as usize] = true;
                }
            });
        }
        let (mut declared_slots, mut used_slots) = (0u64, 0u64);
        for (resource, is_used) in module.resources.values().zip(used) {
            let Some(handle) = module.types.as_handle(resource.ty).filter(|handle| handle.is_writable()) else {
                continue;
            };
            let slots = resource.count.map_or(u64::from(u32::MAX), u64::from);
            declared_slots += slots;
            used_slots += if is_used && matches!(resource.binding, Binding::Descriptor { .. }) {
                resource.count.map_or(1, u64::from)
            } else {
                0
            };
            bracket.possible |= of_writable(handle);
        }
        bracket.certain.set(Flags::MANY_UAVS, used_slots > FEW_UAVS && module.target.validator >= Version(1, 6));
        bracket.possible.set(Flags::MANY_UAVS, declared_slots > FEW_UAVS);
        for global in module.globals.values() {
            bracket.add_type(module, global.ty, global.marks);
        }
        bracket.possible |= bracket.certain;
        bracket
    }

    fn add_type(&mut self, module: &Module, ty: wavecheck_ir::Type, marks: Marks) {
        let types = &module.types;
        let ty = types.as_pointer(ty).map_or(ty, |pointer| pointer.pointee);
        match types.as_aggregate(ty) {
            Some(wavecheck_ir::Aggregate::Array(element, _)) => self.add_type(module, *element, marks),
            Some(wavecheck_ir::Aggregate::Struct(members)) => {
                members.iter().for_each(|&member| self.add_type(module, member, marks))
            }
            None => self.possible |= of_scalar(ty.scalar(), marks),
        }
    }

    fn add(&mut self, module: &Module, function: &Function, data: &InstData) {
        let mut values = data.args.iter().chain(&data.results).map(|&value| function.ty(value));
        values.clone().for_each(|ty| self.add_type(module, ty, data.marks));
        let is_double = |ty: wavecheck_ir::Type| ty.scalar() == Some(Scalar::F64);
        self.certain |= needed_by(module, function, data);
        let made = data.results.first().and_then(|&result| module.types.as_handle(function.ty(result)));
        self.possible |= match (&data.imm, made) {
            (Imm::Opaque(opaque), _) => opaque.flags,
            (Imm::Image(optional), _) => flag_if(
                Flags::ADVANCED_TEXTURE_OPS,
                data.op == Op::ImageGather
                    || optional.intersects(ImageOperands::OFFSET | ImageOperands::COMPARE | ImageOperands::SAMPLE),
            ),
            (_, Some(handle)) if data.op == Op::HeapHandle && handle.is_writable() => of_writable(handle),
            _ => flag_if(Flags::DOUBLE_EXTENSIONS, is_extension(data.op) && values.any(is_double)),
        };
    }
}

fn of_writable(handle: HandleType) -> Flags {
    flag_if(Flags::WRITABLE_MSAA | Flags::ADVANCED_TEXTURE_OPS, handle.shape.is_multisampled())
}

#[inline]
fn of_scalar(scalar: Option<Scalar>, marks: Marks) -> Flags {
    let of_type = match scalar {
        Some(Scalar::F64) => Flags::DOUBLES,
        Some(Scalar::I64) => Flags::INT64,
        Some(Scalar::F16 | Scalar::I16) => Flags::LOW_PRECISION,
        _ => Flags::empty(),
    };
    if marks.contains(Marks::RELAXED) { of_type | Flags::LOW_PRECISION } else { of_type }
}
