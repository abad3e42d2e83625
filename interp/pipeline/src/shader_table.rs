//! What joins ray stages into a pipeline: hit groups and the shader table.

use strum::{EnumString, VariantNames};
use wavecheck_ir::Stage;

use super::fields::{Fields, Result};
use super::print::{Printer, quoted};
use super::yaml::Node;
use super::{DataFormat, Pipeline, PipelineError};

/// As in Direct3D.
const MAX_RECURSION_DEPTH: u32 = 31;

#[derive(Clone, Debug)]
pub struct RayTracing {
    /// How many rays may be under way, each traced by a shader of the one before.
    pub max_depth: u32,
    /// Ray flags that every ray has.
    pub flags: u32,
    pub hit_groups: Vec<HitGroup>,
    pub generation: ShaderRecord,
    pub misses: Vec<ShaderRecord>,
    /// These name hit groups.
    pub hits: Vec<ShaderRecord>,
    pub callables: Vec<ShaderRecord>,
    pub line: u32,
}

/// Entry points by name.
#[derive(Clone, Debug)]
pub struct HitGroup {
    pub name: String,
    pub closest_hit: Option<String>,
    pub any_hit: Option<String>,
    pub intersection: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ShaderRecord {
    pub name: String,
    pub data: Vec<u8>,
}

#[derive(PartialEq, EnumString, VariantNames)]
enum GroupType {
    Triangles,
    Procedural,
}

fn hit_group(node: &Node) -> Result<HitGroup> {
    let fields = node.fields(&["Name", "Type", "ClosestHit", "AnyHit", "Intersection"])?;
    let intersection = fields.optional("Intersection", Node::string)?;
    if intersection.is_some() != (fields.or("Type", GroupType::Triangles, Node::variant)? == GroupType::Procedural) {
        return Err(node.error("`Type: Procedural` and an `Intersection` go together"));
    }
    Ok(HitGroup {
        name: fields.required("Name")?.string()?,
        closest_hit: fields.optional("ClosestHit", Node::string)?,
        any_hit: fields.optional("AnyHit", Node::string)?,
        intersection,
    })
}

fn record(node: &Node) -> Result<ShaderRecord> {
    let fields = node.fields(&["ShaderName", "LocalRootData"])?;
    let data = fields.list("LocalRootData", |byte| Ok(byte.number(DataFormat::Hex8)? as u8))?;
    Ok(ShaderRecord { name: fields.required("ShaderName")?.string()?, data })
}

fn print_record(out: &mut Printer, record: &ShaderRecord) {
    out.name("ShaderName", &record.name);
    if !record.data.is_empty() {
        out.padded_key("LocalRootData");
        out.numbers(DataFormat::Hex8, &record.data);
    }
}

impl RayTracing {
    /// `root` has the keys of the whole file.
    pub(super) fn parse(root: &Fields) -> Result<Option<Self>> {
        let config = root.optional("RayTracingPipelineConfig", |node| {
            let fields = node.fields(&[
                "MaxTraceRecursionDepth",
                "MaxPayloadSizeInBytes",
                "MaxAttributeSizeInBytes",
                "PipelineFlags",
            ])?;
            // The model has room for a payload of any size.
            fields.optional("MaxPayloadSizeInBytes", Node::u32)?;
            fields.optional("MaxAttributeSizeInBytes", Node::u32)?;
            let depth = fields.or("MaxTraceRecursionDepth", 1, Node::u32)?;
            if depth > MAX_RECURSION_DEPTH {
                return Err(node.error(format!("the depth exceeds the limit of {MAX_RECURSION_DEPTH}")));
            }
            Ok((depth, fields.or("PipelineFlags", 0, Node::u32)?))
        })?;
        let hit_groups = root.list("HitGroups", hit_group)?;
        if config.is_none() && hit_groups.is_empty() && root.entry("ShaderBindingTable").is_none() {
            return Ok(None);
        }
        let table = root.required("ShaderBindingTable")?.fields(&["RayGen", "Miss", "HitGroup", "Callable"])?;
        let (max_depth, flags) = config.unwrap_or((1, 0));
        Ok(Some(Self {
            max_depth,
            flags,
            hit_groups,
            generation: record(table.required("RayGen")?)?,
            misses: table.list("Miss", record)?,
            hits: table.list("HitGroup", record)?,
            callables: table.list("Callable", record)?,
            line: table.line,
        }))
    }

    pub(super) fn print(&self, out: &mut Printer) {
        out.map("RayTracingPipelineConfig", |out| {
            out.value("MaxTraceRecursionDepth", self.max_depth);
            out.unless("PipelineFlags", self.flags, 0);
        });
        out.list("HitGroups", &self.hit_groups, |out, group| {
            out.name("Name", &group.name);
            out.value("Type", if group.intersection.is_some() { "Procedural" } else { "Triangles" });
            for (stage, entry) in group.entries() {
                out.value(stage.info().title, quoted(entry));
            }
        });
        out.map("ShaderBindingTable", |out| {
            out.map("RayGen", |out| print_record(out, &self.generation));
            out.list("Miss", &self.misses, print_record);
            out.list("HitGroup", &self.hits, print_record);
            out.list("Callable", &self.callables, print_record);
        });
    }

    /// The hit group that a record names.
    pub fn group(&self, record: &ShaderRecord) -> Option<&HitGroup> {
        self.hit_groups.iter().find(|group| group.name == record.name)
    }

    /// Each entry point that the table leads to, with its record.
    pub fn entries(&self) -> impl Iterator<Item = (Stage, &str, &ShaderRecord)> {
        let direct = [
            (Stage::RayGeneration, std::slice::from_ref(&self.generation)),
            (Stage::Miss, &self.misses),
            (Stage::Callable, &self.callables),
        ];
        let direct =
            direct.into_iter().flat_map(|(stage, records)| records.iter().map(move |it| (stage, it.name.as_str(), it)));
        let grouped = self.hits.iter().flat_map(|record| {
            self.group(record).into_iter().flat_map(HitGroup::entries).map(move |(stage, entry)| (stage, entry, record))
        });
        direct.chain(grouped)
    }
}

impl HitGroup {
    fn entries(&self) -> impl Iterator<Item = (Stage, &str)> {
        let all = [
            (Stage::ClosestHit, &self.closest_hit),
            (Stage::AnyHit, &self.any_hit),
            (Stage::Intersection, &self.intersection),
        ];
        all.into_iter().filter_map(|(stage, entry)| Some((stage, entry.as_deref()?)))
    }
}

impl Pipeline {
    pub(super) fn validate_shader_table(&self) -> Result<()> {
        let Some(table) = &self.ray_tracing else { return Ok(()) };
        let is_listed = |stage, entry| self.shaders.iter().any(|shader| shader.stage == stage && shader.entry == entry);
        let no_group = table.hits.iter().find(|record| table.group(record).is_none());
        let no_entry = table.entries().find(|&(stage, entry, _)| !is_listed(stage, entry));
        let message = match (no_group, no_entry) {
            (Some(record), _) => format!("`HitGroups` has no `{}`", record.name),
            (_, Some((stage, entry, _))) => format!("`Shaders` has no {} stage named `{entry}`", stage.info().title),
            (None, None) => return Ok(()),
        };
        Err(PipelineError::new(table.line, message))
    }
}
