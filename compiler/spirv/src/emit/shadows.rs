//! The wrapper around the entry, which copies inputs to private shadows, and shadows to outputs, and holds the
//! interlock of a pixel shader that has raster-ordered resources.

use rspirv::spirv::{FunctionControl, Op as S};
use wavecheck_ir::{Space, Stage, Type};

use super::Emitter;
use crate::binary::Id;

/// An input or output whose scalars are those of some private variables, laid end to end.
pub(super) struct Shadowed {
    pub variable: Id,
    pub ty: Type,
    pub space: Space,
    pub shadows: Vec<(Id, Type)>,
    /// The input is a transform, whose one shadow has it by rows.
    pub is_transposed: bool,
}

impl Emitter<'_> {
    pub(super) fn needs_interlock(&self) -> bool {
        self.module.entry.stage == Stage::Pixel && self.resources.has_ordered(&self.module.types)
    }

    /// The function that Vulkan should call: `main` itself, unless there is something to do around it.
    pub(super) fn wrap_entry(&mut self, main: Id) -> Id {
        let shadowed = std::mem::take(&mut self.variables.shadowed);
        let is_locked = self.needs_interlock();
        if shadowed.is_empty() && !is_locked {
            return main;
        }
        let void = self.w.declare(S::TypeVoid, &[]);
        let signature = self.w.declare(S::TypeFunction, &[void]);
        let label = self.w.id();
        let wrapper = self.w.raw(S::Function, void, &[FunctionControl::NONE.bits(), signature]);
        self.w.effect(S::Label, &[label]);
        for input in shadowed.iter().filter(|element| element.space == Space::Input) {
            if input.is_transposed {
                let matrix = self.w.transform_type();
                let columns = self.w.raw(S::Load, matrix, &[input.variable]);
                let rows = self.w.transform_rows(columns);
                self.w.effect(S::Store, &[input.shadows[0].0, rows]);
            } else {
                self.copy_scalars(&[(input.variable, input.ty)], &input.shadows);
            }
        }
        if is_locked {
            self.w.effect(S::BeginInvocationInterlockEXT, &[]);
        }
        self.w.raw(S::FunctionCall, void, &[main]);
        if is_locked {
            self.w.effect(S::EndInvocationInterlockEXT, &[]);
        }
        for output in shadowed.iter().filter(|element| element.space == Space::Output) {
            self.copy_scalars(&output.shadows, &[(output.variable, output.ty)]);
        }
        self.w.effect(S::Return, &[]);
        self.w.effect(S::FunctionEnd, &[]);
        self.w.functions.append(&mut self.w.code);
        wrapper
    }

    fn copy_scalars(&mut self, from: &[(Id, Type)], to: &[(Id, Type)]) {
        let mut leaves = Vec::new();
        for &(variable, ty) in from {
            let value = self.w.op(S::Load, ty, &[variable]);
            self.w.flatten(value, ty, &mut leaves);
        }
        let mut leaves = leaves.into_iter();
        for &(variable, ty) in to {
            let value = self.w.gather(ty, &mut |w, wanted| match leaves.next() {
                Some((leaf, ty)) => w.convert(leaf, ty, wanted),
                None => w.splat(wanted, 0),
            });
            self.w.effect(S::Store, &[variable, value]);
        }
    }
}
