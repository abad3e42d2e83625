//! Reads the target and the entry point's properties from metadata.

use wavecheck_ir::{Denorm, EntryFlags, Language, Module, ShaderFlags, Stage, Topology, Version, WaveSizes};

use crate::error::Result;
use crate::llvm::{self, Node, Val};

// Tags in an entry point's properties.
const SHADER_FLAGS: u32 = 0;
const HULL_STATE: u32 = 3;
const NUM_THREADS: u32 = 4;
const MESH_STATE: u32 = 9;
const AMPLIFICATION_STATE: u32 = 10;
const WAVE_SIZE: u32 = 11;
const WAVE_SIZE_RANGE: u32 = 23;

const STAGES: &[(&str, Stage)] = &[
    ("cs", Stage::Compute),
    ("vs", Stage::Vertex),
    ("ps", Stage::Pixel),
    ("ms", Stage::Mesh),
    ("as", Stage::Amplification),
    ("hs", Stage::Hull),
    ("ds", Stage::Domain),
    ("gs", Stage::Geometry),
    ("lib", Stage::Library),
];

/// The flags that come from options and attributes.
const OPTIONS: ShaderFlags = ShaderFlags::DISABLE_OPTIMIZATIONS
    .union(ShaderFlags::DISABLE_MATH_REFACTORING)
    .union(ShaderFlags::EARLY_DEPTH_STENCIL)
    .union(ShaderFlags::ALL_RESOURCES_BOUND)
    .union(ShaderFlags::LEVEL9_COMPARISON_FILTERING)
    .union(ShaderFlags::NATIVE_LOW_PRECISION);

/// The first entry point: function, name, signatures, resources, properties.
pub(super) fn entry_point<'a>(source: &'a llvm::Module<'a>) -> Node<'a> {
    source.named_node("dx.entryPoints")
}

/// A mesh shader's threads, most vertices, most primitives, topology and payload size.
pub(super) fn mesh_state<'a>(source: &'a llvm::Module<'a>) -> Node<'a> {
    entry_point(source).get(4).tagged(MESH_STATE)
}

/// A module with the right target and entry, and nothing in it.
pub(super) fn describe<'a>(source: &'a llvm::Module<'a>) -> Result<Module> {
    let (model, entry) = (source.named_node("dx.shaderModel"), entry_point(source));
    for (node, name) in [(model, "dx.shaderModel"), (entry, "dx.entryPoints")] {
        if node.is_null() {
            return Err(node.at.error(format!("`!{name}` is missing, so this is cut short or is not finished DXIL")));
        }
    }
    let kind = model.get(0).text().unwrap_or_default();
    let stage = STAGES.iter().find(|(name, _)| *name == kind).map(|&(_, stage)| stage);
    let stage = stage.ok_or_else(|| model.at.error(format!("`{kind}` is not a kind of shader")))?;
    let mut module = Module::new(stage, "entry");
    module.target.language = Language::Dxil;
    module.target.shader_model = version(model, 1)?;
    let validator = source.named_node("dx.valver");
    module.target.validator = if validator.is_null() { Version(1, 0) } else { version(validator, 0)? };

    let properties = entry.get(4);
    read_flags(source, properties, &mut module);
    read_group(source, properties, &mut module)?;
    let function = source.functions.iter().find(|function| Some(function.name) == entry.get(0).symbol());
    let attribute = |name| function.and_then(|function| source.attribute(function, name));
    module.target.denorm = match attribute("fp32-denorm-mode") {
        Some("preserve") => Denorm::Preserve,
        Some("ftz") => Denorm::Flush,
        _ => Denorm::Any,
    };
    module.entry.flags.set(EntryFlags::WAVE_OPS_INCLUDE_HELPERS, attribute("waveops-include-helper-lanes").is_some());
    Ok(module)
}

fn version(node: Node<'_>, first: usize) -> Result<Version> {
    let part = |index| node.require(index, "part of a version").map(|part| part.min(u8::MAX.into()) as u8);
    Ok(Version(part(first)?, part(first + 1)?))
}

fn read_flags(source: &llvm::Module<'_>, properties: Node<'_>, module: &mut Module) {
    let declared = match properties.tagged(SHADER_FLAGS).operand().map(|operand| &operand.val) {
        Some(&Val::Int(bits)) => ShaderFlags::from_bits_truncate(bits),
        _ => ShaderFlags::empty(),
    };
    module.declared_flags = Some(declared);
    module.target.options = declared & OPTIONS;
    if source.data_layout.contains("-i16:16") {
        module.target.options |= ShaderFlags::NATIVE_LOW_PRECISION;
    }
    // `-res-may-alias` leaves no trace but a bit that is missing from flags which have been worked out.
    let has_uavs = source.named_node("dx.resources").get(1).items().next().is_some();
    let could_say = has_uavs && module.target.shader_model >= Version(6, 7) && !OPTIONS.contains(declared);
    let may_alias = could_say && !declared.contains(ShaderFlags::UAVS_DO_NOT_ALIAS);
    module.entry.flags.set(EntryFlags::RESOURCES_MAY_ALIAS, may_alias);
}

fn read_group<'a>(source: &'a llvm::Module<'a>, properties: Node<'a>, module: &mut Module) -> Result<()> {
    let threads = match module.entry.stage {
        Stage::Compute => properties.tagged(NUM_THREADS),
        Stage::Mesh => mesh_state(source).get(0),
        Stage::Amplification => properties.tagged(AMPLIFICATION_STATE).get(0),
        _ => return Ok(()),
    };
    for (axis, count) in module.entry.threads.iter_mut().enumerate() {
        let given = threads.get(axis).int().filter(|&count| count > 0);
        *count = given.ok_or_else(|| threads.at.error("the entry point needs three thread counts, none zero"))?;
    }
    module.entry.topology = mesh_state(source).get(3).int().map(|topology| match topology {
        1 => Topology::Line,
        _ => Topology::Triangle,
    });
    let sizes = [WAVE_SIZE, WAVE_SIZE_RANGE].map(|tag| properties.tagged(tag)).into_iter().find(|node| !node.is_null());
    let size = |index| sizes?.get(index).int().filter(|&size| size > 0);
    module.entry.wave_sizes = size(0).map(|min| WaveSizes { min, max: size(1).unwrap_or(min), preferred: size(2) });
    Ok(())
}

/// The functions that run without being called.
pub(super) fn roots<'a>(
    source: &'a llvm::Module<'a>,
    stage: Stage,
    definitions: &[&'a llvm::Function<'a>],
) -> Result<Vec<&'a llvm::Function<'a>>> {
    if stage == Stage::Library {
        return Ok(definitions.to_vec());
    }
    let entry = entry_point(source);
    let find = |node: Node<'a>| definitions.iter().copied().find(|function| Some(function.name) == node.symbol());
    let main = find(entry.get(0)).ok_or_else(|| entry.at.error("the entry point's function is not defined"))?;
    Ok([main].into_iter().chain(find(entry.get(4).tagged(HULL_STATE).get(0))).collect())
}
