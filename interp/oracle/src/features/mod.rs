//! Holds a module's shader flags against its code.
//!
//! It shares nothing with the `shader-flags` pass, and brackets the answer: flags that the module certainly needs, and
//! flags that it possibly does, so that what DXC's rules leave to the spelling of the code falls in between.

mod code;
mod declarations;

pub(super) use code::needed_by;
use wavecheck_ir::{Language, Module, ShaderFlags as Flags};

use super::{Finding, Kind, Rules};

/// The flags that belong to a function, or stand for ops that the model does not have.
const UNJUDGED: Flags = Flags::LEVEL9_COMPARISON_FILTERING
    .union(Flags::SAMPLER_FEEDBACK)
    .union(Flags::WAVE_MMA)
    .union(Flags::USES_DERIVATIVES)
    .union(Flags::REQUIRES_GROUP);

/// An importer spells some ops out in other types, and drops subobjects, so these say nothing about imported code.
const UNJUDGED_IN_DXIL: Flags = Flags::DOUBLES
    .union(Flags::INT64)
    .union(Flags::LOW_PRECISION)
    .union(Flags::DOUBLE_EXTENSIONS)
    .union(Flags::RAYTRACING_1_1);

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
    let unjudged = UNJUDGED | flag_if(UNJUDGED_IN_DXIL, is_dxil(after));
    let finding = |flags: Flags, sentence: &str| {
        let names: Vec<_> = (flags - unjudged).iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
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

fn is_dxil(module: &Module) -> bool {
    module.target.language == Language::Dxil
}

fn flag_if(flags: Flags, condition: bool) -> Flags {
    if condition { flags } else { Flags::empty() }
}

impl Bracket {
    fn of(module: &Module) -> Self {
        let (mut bracket, mut uses) = (Self::default(), declarations::Uses::default());
        for id in module.reachable_functions() {
            let function = &module.functions[id];
            function.walk(function.body, &mut |inst| {
                bracket.add_inst(module, function, &function[inst]);
                uses.add(function, &function[inst]);
            });
        }
        bracket.add_resources(module, &uses);
        bracket.add_globals(module, &uses);
        bracket.certain |= module.target.options;
        bracket.possible |= bracket.certain;
        bracket
    }

    fn add(&mut self, flags: Flags, is_certain: bool) {
        self.possible |= flags;
        self.certain |= flag_if(flags, is_certain);
    }
}
