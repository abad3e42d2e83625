//! Finding the entry point and its stage, and reading its attributes.

use wavecheck_ir::{Primitives, Stage, SystemValue, WaveSizes};

use super::Checker;
use crate::ast::{self, Attribute, Mods, attribute};
use crate::error::{Pos, Res, bail};
use crate::hir::{Entry, FunctionId, Passing};
use crate::limits;

use crate::types::Type;

/// Attributes that give a function's stage away. The first that it has counts.
const TELLING_ATTRIBUTES: [(&str, Stage); 5] = [
    ("patchconstantfunc", Stage::Hull),
    ("domain", Stage::Domain),
    ("maxvertexcount", Stage::Geometry),
    ("NodeLaunch", Stage::Node),
    ("outputtopology", Stage::Mesh),
];

pub(super) fn text<'a>(attribute: &Attribute<'a>) -> &'a str {
    match attribute.args.first().map(|arg| arg.kind) {
        Some(ast::ExprKind::String(text)) => text,
        _ => "",
    }
}

impl<'a> Checker<'a> {
    pub(super) fn entry_attribute(&self, id: FunctionId, name: &str) -> Option<&'a Attribute<'a>> {
        let source = self.sources[id];
        attribute(source.syntax.attributes, "", name).or_else(|| attribute(source.first.attributes, "", name))
    }

    /// The functions with bodies outside any struct or template.
    pub(super) fn free_functions(&self) -> impl Iterator<Item = FunctionId> {
        self.sources.iter().filter_map(|(id, source)| {
            let is_free = source.template_depth == 0 && self.enclosing_struct(source.scope).is_none();
            (is_free && source.syntax.body.is_some()).then_some(id)
        })
    }

    /// The functions that nothing calls and whose attributes or semantics name one of the supported stages.
    pub fn entry_points(&self) -> Vec<(&'a str, Stage)> {
        let uncalled = self
            .free_functions()
            .filter(|&id| !self.sources[id].is_used || self.entry_attribute(id, "shader").is_some());
        // A function that gives a patch's constants may have outputs that look like a vertex shader's.
        let uncalled = uncalled.filter(|&id| !self.gives_patch_constants(id));
        uncalled.filter_map(|id| Some((self.program.functions[id].name, self.evident_stage(id).ok()??))).collect()
    }

    pub(super) fn has_output(&self, id: FunctionId, wanted: impl Fn(SystemValue) -> bool + Copy) -> bool {
        let function = &self.program.functions[id];
        let params = function.params.iter().map(|&param| &self.program.variables[param]);
        let outputs = params.filter(|param| param.passing() != Passing::In).map(|param| (param.semantic, param.ty.ty));
        outputs
            .chain([(function.semantic, function.result.ty)])
            .any(|(semantic, ty)| self.has_semantic(semantic, ty, wanted))
    }

    fn has_semantic(&self, semantic: Option<&str>, ty: Type, wanted: impl Fn(SystemValue) -> bool + Copy) -> bool {
        let fields = self.program.types.fields(self.program.types.innermost(ty));
        semantic.and_then(|semantic| SystemValue::of(&semantic.to_ascii_uppercase())).is_some_and(wanted)
            || fields.iter().any(|field| self.has_semantic(field.semantic, field.ty.ty, wanted))
    }

    fn evident_stage(&self, id: FunctionId) -> Res<Option<Stage>> {
        let function = &self.program.functions[id];
        let stated = match self.entry_attribute(id, "shader") {
            Some(attribute) => {
                let name = text(attribute);
                let stage = Stage::find(|info| !name.is_empty() && info.attribute.eq_ignore_ascii_case(name));
                Some(stage.ok_or_else(|| attribute.pos.invalid(format_args!("`{name}` is not a stage")))?)
            }
            None => TELLING_ATTRIBUTES.iter().find(|row| self.entry_attribute(id, row.0).is_some()).map(|row| row.1),
        };
        match stated {
            Some(Stage::Node) => return Err(function.pos.unsupported("the node stage (work graphs)")),
            Some(stage) => return Ok(Some(stage)),
            None => {}
        }
        let params = || function.params.iter().map(|&param| &self.program.variables[param]);
        let is_pixel_output = |value| {
            use SystemValue::{Coverage, Depth, DepthGreaterEqual, DepthLessEqual, StencilRef, Target};
            matches!(value, Target | Depth | DepthGreaterEqual | DepthLessEqual | Coverage | StencilRef)
        };
        let has_input = |wanted: &[SystemValue]| {
            params().any(|param| self.has_semantic(param.semantic, param.ty.ty, |value| wanted.contains(&value)))
        };
        let has_threads = self.entry_attribute(id, "numthreads").is_some();
        Ok(Some(match () {
            _ if params().any(|p| p.ty.mods.contains(Mods::VERTICES)) => Stage::Mesh,
            _ if has_threads && self.mesh_dispatchers.contains(&id) => Stage::Amplification,
            _ if has_threads => Stage::Compute,
            _ if self.has_output(id, is_pixel_output) => Stage::Pixel,
            _ if self.has_output(id, |value| value == SystemValue::Position)
                || has_input(&[SystemValue::VertexId, SystemValue::InstanceId]) =>
            {
                Stage::Vertex
            }
            _ if function.result.ty == Type::Void && has_input(&[SystemValue::Position]) => Stage::Pixel,
            _ => return Ok(None),
        }))
    }

    pub fn entry_function(&self) -> Res<FunctionId> {
        let name = self.options.entry.as_deref().unwrap_or("main");
        let named = |name: &str| {
            let matches = self.free_functions().filter(|&id| self.program.functions[id].name == name);
            matches.min_by_key(|&id| (self.sources[id].scope != Self::global_scope(), self.sources[id].is_used))
        };
        if let Some(id) = named(name.rsplit("::").next().unwrap_or(name)) {
            return Ok(id);
        }
        let mut others = self.entry_points();
        others.retain(|&(_, stage)| self.options.profile.is_none_or(|profile| profile.stage == stage));
        if let ([(only, _)], None) = (&others[..], &self.options.entry)
            && let Some(id) = named(only)
        {
            return Ok(id);
        }
        if self.options.entry.is_none() && others.is_empty() {
            self.free_functions().try_for_each(|id| self.evident_stage(id).map(drop))?;
        }
        let names: Vec<&str> = others.iter().map(|other| other.0).collect();
        let hint = if names.is_empty() { String::new() } else { format!("; name one of {} with -E", names.join(", ")) };
        bail!(Pos::START, "there is no entry point `{name}`{hint}")
    }

    pub(super) fn numbers(&mut self, id: FunctionId, attribute: &Attribute<'a>) -> Res<Vec<u32>> {
        self.in_scope(self.sources[id].scope, |this| attribute.args.iter().map(|arg| this.constant_u32(arg)).collect())
    }

    fn threads(&mut self, id: FunctionId) -> Res<[u32; 3]> {
        let Some(attribute) = self.entry_attribute(id, "numthreads") else {
            bail!(self.program.functions[id].pos, "this entry point needs [numthreads(x, y, z)]");
        };
        let [x @ (1..), y @ (1..), z @ (1..)] = self.numbers(id, attribute)?[..] else {
            bail!(attribute.pos, "numthreads takes three positive numbers");
        };
        let total = u64::from(x).saturating_mul(y.into()).saturating_mul(z.into());
        attribute.pos.within(total, limits::GROUP_THREADS, "the number of threads in a group").map(|()| [x, y, z])
    }

    fn wave_sizes(&mut self, id: FunctionId) -> Res<Option<WaveSizes>> {
        let Some(attribute) = self.entry_attribute(id, "WaveSize") else { return Ok(None) };
        let mut sizes = self.numbers(id, attribute)?;
        sizes.retain(|&size| size != 0);
        let is_valid = sizes.iter().all(|size| size.is_power_of_two() && (4..=128).contains(size));
        match sizes[..] {
            [size] if is_valid => Ok(Some(WaveSizes { min: size, max: size, preferred: None })),
            [min, max] if is_valid && min <= max => Ok(Some(WaveSizes { min, max, preferred: None })),
            [min, max, best] if is_valid && (min..=max).contains(&best) => {
                Ok(Some(WaveSizes { min, max, preferred: Some(best) }))
            }
            _ => bail!(
                attribute.pos,
                "WaveSize takes a size, or a least, greatest and preferred one: powers of two from 4 to 128"
            ),
        }
    }

    /// The functions that a library offers as shaders, in the order of the source.
    pub fn library_functions(&self) -> Res<Vec<FunctionId>> {
        let mut found: Vec<_> =
            self.free_functions().filter(|&id| self.entry_attribute(id, "shader").is_some()).collect();
        if found.is_empty() {
            self.free_functions().try_for_each(|id| self.evident_stage(id).map(drop))?;
            let only = self.entry_function().ok().filter(|&id| matches!(self.evident_stage(id), Ok(Some(_))));
            found.extend(only);
        }
        if found.is_empty() {
            return Err(Pos::START.unsupported("a library that has no [shader(\"…\")] function, but only exports,"));
        }
        Pos::START.within(found.len(), limits::ENTRY_POINTS, "the number of entry points").map(|()| found)
    }

    pub fn entry(&mut self, id: FunctionId) -> Res<Entry> {
        let crate::hir::Function { pos, name, .. } = self.program.functions[id];
        let stage = match self.options.profile.filter(|profile| !profile.is_library()) {
            Some(profile) => profile.stage,
            None => self
                .evident_stage(id)?
                .ok_or_else(|| pos.invalid(format_args!("the stage of `{name}` is not plain; give it with -T")))?,
        };
        let mut entry = Entry {
            function: id,
            stage,
            threads: if stage.is_dispatched() { self.threads(id)? } else { [1; 3] },
            wave_sizes: self.wave_sizes(id)?,
            topology: None,
            primitives: Primitives::default(),
            patch_constants: None,
            early_depth_stencil: self.entry_attribute(id, "earlydepthstencil").is_some(),
            wave_ops_include_helpers: self.entry_attribute(id, "WaveOpsIncludeHelperLanes").is_some(),
        };
        self.stage_attributes(&mut entry).map(|()| entry)
    }
}
