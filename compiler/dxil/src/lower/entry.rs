//! Reads the target and the entry point's properties from metadata.

use wavecheck_ir::{
    Denorm, Domain, EntryFlags, InputPrimitive, Language, Module, Partitioning, ShaderFlags, Stage, Topology, Version,
    WaveSizes, Winding,
};

use crate::error::Result;
use crate::llvm::{self, Node, Val};

// Tags in an entry point's properties.
const SHADER_FLAGS: u32 = 0;
const GEOMETRY_STATE: u32 = 1;
const DOMAIN_STATE: u32 = 2;
const HULL_STATE: u32 = 3;
const NUM_THREADS: u32 = 4;
const SHADER_KIND: u32 = 8;
const MESH_STATE: u32 = 9;
const AMPLIFICATION_STATE: u32 = 10;
const WAVE_SIZE: u32 = 11;
const WAVE_SIZE_RANGE: u32 = 23;

/// By DXIL's numbers, from 1; likewise the next two.
const DOMAINS: [Domain; 3] = [Domain::Isoline, Domain::Tri, Domain::Quad];
const PARTITIONINGS: [Partitioning; 4] =
    [Partitioning::Integer, Partitioning::Pow2, Partitioning::FractionalOdd, Partitioning::FractionalEven];
const TESSELLATOR_OUTPUTS: [(Option<Topology>, Option<Winding>); 4] = [
    (Some(Topology::Point), None),
    (None, None),
    (None, Some(Winding::Clockwise)),
    (None, Some(Winding::CounterClockwise)),
];
const INPUT_PRIMITIVES: [(u32, InputPrimitive); 5] = [
    (1, InputPrimitive::Point),
    (2, InputPrimitive::Line),
    (3, InputPrimitive::Triangle),
    (6, InputPrimitive::LineAdjacency),
    (7, InputPrimitive::TriangleAdjacency),
];
/// A greater number for a geometry shader's input counts the control points of a patch from here.
const BEFORE_PATCH_PRIMITIVES: u32 = 7;
const MAX_CONTROL_POINTS: u32 = 32;

/// The flags that come from options and attributes.
const OPTIONS: ShaderFlags = ShaderFlags::DISABLE_OPTIMIZATIONS
    .union(ShaderFlags::DISABLE_MATH_REFACTORING)
    .union(ShaderFlags::EARLY_DEPTH_STENCIL)
    .union(ShaderFlags::ALL_RESOURCES_BOUND)
    .union(ShaderFlags::LEVEL9_COMPARISON_FILTERING)
    .union(ShaderFlags::NATIVE_LOW_PRECISION);

/// An entry point, or a whole library.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    /// Function, name, signatures, resources, properties.
    pub node: Node<'a>,
    pub stage: Stage,
    is_of_library: bool,
}

impl<'a> Entry<'a> {
    pub fn whole(source: &'a llvm::Module<'a>) -> Result<Self> {
        let (model, node) = (source.named_node("dx.shaderModel"), source.named_node("dx.entryPoints"));
        for (node, name) in [(model, "dx.shaderModel"), (node, "dx.entryPoints")] {
            if node.is_null() {
                return Err(node
                    .at
                    .error(format!("`!{name}` is missing, so this is cut short or is not finished DXIL")));
            }
        }
        let kind = model.get(0).text().unwrap_or_default();
        let stage = if kind == Stage::Library.info().profile {
            Some(Stage::Library)
        } else {
            Stage::find(|row| row.profile == kind)
        };
        let stage = stage.ok_or_else(|| model.at.error(format!("`{kind}` is not a kind of shader")))?;
        Ok(Self { node, stage, is_of_library: false })
    }

    pub fn each(source: &'a llvm::Module<'a>) -> Result<Vec<Self>> {
        let whole = Self::whole(source)?;
        let listed =
            source.node(llvm::Name::Text("dx.entryPoints")).items().skip(1).filter(|_| whole.stage == Stage::Library);
        let entry = |node: Node<'a>| {
            let kind = node.get(4).tagged(SHADER_KIND).int();
            let stage = Stage::find(|row| Some(row.dxil_kind) == kind)
                .ok_or_else(|| node.at.error("this entry point is of no known stage"))?;
            Ok(Self { node, stage, is_of_library: true })
        };
        let entries = listed.map(entry).collect::<Result<Vec<_>>>()?;
        Ok(if entries.is_empty() { vec![whole] } else { entries })
    }

    pub fn properties(self) -> Node<'a> {
        self.node.get(4)
    }

    /// A mesh shader's threads, most vertices, most primitives, topology and payload size.
    pub fn mesh_state(self) -> Node<'a> {
        self.properties().tagged(MESH_STATE)
    }

    /// The vertices or control points that each thread is given.
    pub fn input_vertices(self, module: &Module) -> Option<u32> {
        let stated = match self.stage {
            Stage::Hull => self.properties().tagged(HULL_STATE).get(1).int(),
            Stage::Domain => self.properties().tagged(DOMAIN_STATE).get(1).int(),
            Stage::Geometry => module.entry.primitives.input.map(InputPrimitive::vertices).or_else(|| {
                self.properties().tagged(GEOMETRY_STATE).get(0).int()?.checked_sub(BEFORE_PATCH_PRIMITIVES)
            }),
            _ => None,
        };
        stated.map(|count| count.clamp(1, MAX_CONTROL_POINTS))
    }

    /// The function that a hull shader runs once for each patch.
    pub fn patch_function(self) -> Option<&'a str> {
        self.properties().tagged(HULL_STATE).get(0).symbol()
    }
}

/// A module with the right target and entry, and nothing in it.
pub(super) fn describe<'a>(source: &'a llvm::Module<'a>, entry: Entry<'a>) -> Result<Module> {
    let model = source.named_node("dx.shaderModel");
    let name = entry.node.get(1).text().filter(|name| !name.is_empty());
    let plain = name
        .as_deref()
        .map_or("entry", |name| name.trim_start_matches(['\u{1}', '?']).split('@').next().unwrap_or(name));
    let mut module = Module::new(entry.stage, plain);
    module.target.language = Language::Dxil;
    module.target.shader_model = version(model, 1)?;
    let validator = source.named_node("dx.valver");
    module.target.validator = if validator.is_null() { Version(1, 0) } else { version(validator, 0)? };

    read_flags(source, Entry::whole(source)?.properties(), &mut module);
    if entry.is_of_library {
        // The library's flags are for all its functions.
        module.declared_flags = None;
        module.target.options |= declared_flags(entry.properties()) & OPTIONS;
    }
    read_group(entry, &mut module)?;
    read_primitives(entry, &mut module)?;
    let function = source.functions.iter().find(|function| Some(function.name) == entry.node.get(0).symbol());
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

fn declared_flags(properties: Node<'_>) -> ShaderFlags {
    match properties.tagged(SHADER_FLAGS).operand().map(|operand| &operand.val) {
        Some(&Val::Int(bits)) => ShaderFlags::from_bits_truncate(bits),
        _ => ShaderFlags::empty(),
    }
}

fn read_flags(source: &llvm::Module<'_>, properties: Node<'_>, module: &mut Module) {
    let declared = declared_flags(properties);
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

fn read_group(entry: Entry<'_>, module: &mut Module) -> Result<()> {
    let properties = entry.properties();
    let threads = match module.entry.stage {
        Stage::Compute => properties.tagged(NUM_THREADS),
        Stage::Mesh => entry.mesh_state().get(0),
        Stage::Amplification => properties.tagged(AMPLIFICATION_STATE).get(0),
        _ => return Ok(()),
    };
    for (axis, count) in module.entry.threads.iter_mut().enumerate() {
        let given = threads.get(axis).int().filter(|&count| count > 0);
        *count = given.ok_or_else(|| threads.at.error("the entry point needs three thread counts, none zero"))?;
    }
    module.entry.topology = entry.mesh_state().get(3).int().map(|topology| match topology {
        1 => Topology::Line,
        _ => Topology::Triangle,
    });
    let sizes = [WAVE_SIZE, WAVE_SIZE_RANGE].map(|tag| properties.tagged(tag)).into_iter().find(|node| !node.is_null());
    let size = |index| sizes?.get(index).int().filter(|&size| size > 0);
    module.entry.wave_sizes = size(0).map(|min| WaveSizes { min, max: size(1).unwrap_or(min), preferred: size(2) });
    Ok(())
}

/// The row of a table that an item of some state numbers, from 1.
fn numbered<T: Copy>(state: Node<'_>, index: usize, rows: &[T], what: &str) -> Result<T> {
    let row = rows.get((state.require(index, what)? as usize).wrapping_sub(1));
    row.copied().ok_or_else(|| state.at.error(format!("item {index} of this node is not {what}")))
}

fn read_primitives(entry: Entry<'_>, module: &mut Module) -> Result<()> {
    let own = &mut module.entry;
    match entry.stage {
        Stage::Geometry => {
            use Topology::{Line, Point, Triangle};
            let state = entry.properties().tagged(GEOMETRY_STATE);
            let input = INPUT_PRIMITIVES.iter().find(|row| state.get(0).int() == Some(row.0));
            // One that takes a patch, or no vertices at all, has no input primitive.
            own.primitives.input = input.map(|row| row.1);
            own.primitives.max_vertices = Some(state.require(1, "a number of vertices")?);
            own.primitives.instances = Some(state.require(4, "a number of instances")?);
            // One that has no stream states none.
            own.topology = numbered(state, 3, &[Point, Line, Line, Triangle, Triangle], "a topology").ok();
        }
        Stage::Hull => {
            let state = entry.properties().tagged(HULL_STATE);
            own.threads[0] = state.require(2, "a number of control points")?.clamp(1, MAX_CONTROL_POINTS);
            own.primitives.domain = Some(numbered(state, 3, &DOMAINS, "a domain")?);
            own.primitives.partitioning = Some(numbered(state, 4, &PARTITIONINGS, "a partitioning")?);
            (own.topology, own.primitives.winding) = numbered(state, 5, &TESSELLATOR_OUTPUTS, "a topology")?;
        }
        Stage::Domain => {
            own.primitives.domain = Some(numbered(entry.properties().tagged(DOMAIN_STATE), 0, &DOMAINS, "a domain")?);
        }
        _ => {}
    }
    Ok(())
}
