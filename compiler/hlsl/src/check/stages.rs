//! What only one stage states, in its attributes and parameters.

use wavecheck_ir::{Domain, InputPrimitive, Partitioning, Stage, SystemValue, Topology, Winding};

use super::Checker;
use super::entry::text;
use crate::error::{Res, bail};
use crate::hir::{Entry, FunctionId, Passing};
use crate::limits;
use crate::types::Role;

const MESH_TOPOLOGIES: [(&str, Topology); 3] =
    [("triangle", Topology::Triangle), ("line", Topology::Line), ("point", Topology::Point)];

const DOMAINS: [(&str, Domain); 3] = [("tri", Domain::Tri), ("quad", Domain::Quad), ("isoline", Domain::Isoline)];

const PARTITIONINGS: [(&str, Partitioning); 4] = [
    ("integer", Partitioning::Integer),
    ("pow2", Partitioning::Pow2),
    ("fractional_odd", Partitioning::FractionalOdd),
    ("fractional_even", Partitioning::FractionalEven),
];

/// What the tessellator gives. Lines follow from the domain.
type Tessellated = (Option<Topology>, Option<Winding>);

const TESSELLATED: [(&str, Tessellated); 4] = [
    ("point", (Some(Topology::Point), None)),
    ("line", (None, None)),
    ("triangle_cw", (None, Some(Winding::Clockwise))),
    ("triangle_ccw", (None, Some(Winding::CounterClockwise))),
];

impl Checker<'_> {
    pub(super) fn stage_attributes(&mut self, entry: &mut Entry) -> Res<()> {
        let id = entry.function;
        match entry.stage {
            Stage::Mesh if self.entry_attribute(id, "outputtopology").is_some() => {
                entry.topology = self.choice(id, "outputtopology", &MESH_TOPOLOGIES)?;
            }
            Stage::Geometry => self.geometry(entry)?,
            Stage::Hull => self.hull(entry)?,
            Stage::Domain => entry.primitives.domain = self.choice(id, "domain", &DOMAINS)?,
            stage if stage.is_of_rays() => self.ray_parameters(entry)?,
            _ => {}
        }
        Ok(())
    }

    /// What an attribute picks from a table. In Vulkan, one of the two tessellation stages may leave it to the other.
    fn choice<T: Copy>(&self, id: FunctionId, name: &str, table: &[(&str, T)]) -> Res<Option<T>> {
        let attribute = self.entry_attribute(id, name);
        if attribute.is_none() && self.options.spirv {
            return Ok(None);
        }
        let found = attribute.and_then(|found| table.iter().find(|row| row.0.eq_ignore_ascii_case(text(found))));
        found.map(|row| Some(row.1)).ok_or_else(|| {
            let pos = attribute.map_or(self.program.functions[id].pos, |found| found.pos);
            let choices: Vec<&str> = table.iter().map(|row| row.0).collect();
            pos.invalid(format_args!("this entry point needs [{name}(\"…\")] with one of {}", choices.join(", ")))
        })
    }

    /// The number in an attribute, if the function has that.
    fn count(&mut self, id: FunctionId, name: &str, limit: u32) -> Res<Option<u32>> {
        let Some(attribute) = self.entry_attribute(id, name) else { return Ok(None) };
        let [count] = self.numbers(id, attribute)?[..] else { bail!(attribute.pos, "{name} takes one number") };
        attribute.pos.within(count, limit, name).map(|()| Some(count))
    }

    fn required_count(&mut self, id: FunctionId, name: &str, limit: u32) -> Res<u32> {
        let pos = self.program.functions[id].pos;
        self.count(id, name, limit)?.ok_or_else(|| pos.invalid(format_args!("this entry point needs [{name}(n)]")))
    }

    fn geometry(&mut self, entry: &mut Entry) -> Res<()> {
        let id = entry.function;
        entry.primitives.max_vertices = Some(self.required_count(id, "maxvertexcount", limits::EMITTED_VERTICES)?);
        entry.primitives.instances = Some(self.count(id, "instance", limits::GEOMETRY_INSTANCES)?.unwrap_or(1).max(1));
        let types = &self.program.types;
        let mut streams = 0;
        let mut takes_patch = false;
        for param in self.program.functions[id].params.iter().map(|&param| &self.program.variables[param]) {
            let array = types.as_array(param.ty.ty);
            takes_patch |= array.is_some_and(|array| array.patch.is_some());
            if let Some(primitive) = param.ty.mods.primitive() {
                if array.is_none_or(|array| array.len != primitive.vertices() && types.contents(array.element).numbers)
                {
                    bail!(param.pos, "this primitive is an array of {} vertices", primitive.vertices());
                }
                if *entry.primitives.input.get_or_insert(primitive) != primitive {
                    bail!(param.pos, "a geometry shader takes one kind of primitive");
                }
            }
            if let Some(Role::Stream(topology)) = types.role(param.ty.ty) {
                streams += 1;
                param.pos.within(streams, limits::STREAMS, "the number of streams")?;
                if *entry.topology.get_or_insert(topology) != topology {
                    bail!(param.pos, "a geometry shader gives one kind of primitive");
                }
            }
        }
        // DXIL may leave either unsaid, but SPIR-V may not.
        if self.options.spirv {
            entry.primitives.input = entry.primitives.input.or((!takes_patch).then_some(InputPrimitive::Point));
            entry.topology.get_or_insert(Topology::Point);
        }
        Ok(())
    }

    pub(super) fn gives_patch_constants(&self, id: FunctionId) -> bool {
        self.has_output(id, |value| value == SystemValue::TessFactor)
    }

    fn hull(&mut self, entry: &mut Entry) -> Res<()> {
        let id = entry.function;
        entry.primitives.domain = self.choice(id, "domain", &DOMAINS)?;
        entry.primitives.partitioning = self.choice(id, "partitioning", &PARTITIONINGS)?;
        (entry.topology, entry.primitives.winding) =
            self.choice(id, "outputtopology", &TESSELLATED)?.unwrap_or_default();
        entry.threads[0] = self.required_count(id, "outputcontrolpoints", limits::CONTROL_POINTS)?.max(1);
        let Some(attribute) = self.entry_attribute(id, "patchconstantfunc") else {
            bail!(self.program.functions[id].pos, "this entry point needs [patchconstantfunc(\"…\")]");
        };
        let name = text(attribute).rsplit("::").next().unwrap_or_default();
        // Of several with the name, DXC takes the last that gives tessellation factors.
        let named = self.free_functions().filter(|&other| other != id && self.program.functions[other].name == name);
        entry.patch_constants = named.max_by_key(|&other| self.gives_patch_constants(other));
        if entry.patch_constants.is_none() {
            bail!(attribute.pos, "there is no patch constant function `{name}`");
        }
        Ok(())
    }

    fn ray_parameters(&self, entry: &Entry) -> Res<()> {
        let (wanted, words): (&[Passing], _) = match entry.stage {
            Stage::AnyHit | Stage::ClosestHit => {
                (&[Passing::InOut, Passing::In], "an `inout` struct, and a struct of attributes")
            }
            Stage::Miss | Stage::Callable => (&[Passing::InOut], "one `inout` struct"),
            _ => (&[], "no parameters"),
        };
        let function = &self.program.functions[entry.function];
        let params = function.params.iter().map(|&param| &self.program.variables[param]);
        let given = params.map(|param| self.is_record(param.ty.ty).then(|| param.passing()));
        if !given.eq(wanted.iter().copied().map(Some)) || function.result.ty != crate::types::Type::Void {
            bail!(function.pos, "the {} stage takes {words}, and returns nothing", entry.stage.info().attribute);
        }
        Ok(())
    }
}
