//! A pipeline's acceleration structures: how they are written, and the scenes that they make.

use std::sync::Arc;

use strum::{EnumString, IntoStaticStr, VariantNames};
use wavecheck_interp::image::Component;
use wavecheck_interp::rays::{Geometry, IDENTITY, Instance, InstanceFlags, Scene, Solid, Transform};

use super::fields::{Fields, Result};
use super::print::Printer;
use super::yaml::Node;
use super::{DataFormat, MAX_ARRAY_SIZE, Pipeline, PipelineError};

/// Every ray tries every primitive.
const MAX_PRIMITIVES: u32 = 1 << 20;
/// An instance's id and its contribution have 24 bits.
const MAX_ID: u32 = (1 << 24) - 1;
const FLAG_NAMES: [(&str, InstanceFlags); 4] = [
    ("TriangleCullDisable", InstanceFlags::NEVER_CULL),
    ("TriangleFrontCounterclockwise", InstanceFlags::FRONT_IS_COUNTER_CLOCKWISE),
    ("ForceOpaque", InstanceFlags::FORCE_OPAQUE),
    ("ForceNonOpaque", InstanceFlags::FORCE_NON_OPAQUE),
];

#[derive(Clone, Debug, Default)]
pub struct Structures {
    pub bottom: Vec<BottomLevel>,
    pub top: Vec<TopLevel>,
}

#[derive(Clone, Debug, Default)]
pub struct BottomLevel {
    pub name: String,
    pub triangles: Vec<Triangles>,
    pub boxes: Vec<Boxes>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum VertexFormat {
    #[strum(serialize = "RG32Float")]
    Flat,
    #[strum(serialize = "RGB32Float")]
    Solid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum IndexFormat {
    Uint16,
    Uint32,
}

#[derive(Clone, Debug)]
pub struct Triangles {
    pub buffer: String,
    pub format: VertexFormat,
    pub stride: u32,
    pub count: u32,
    /// A buffer, its format and how many it has.
    pub indices: Option<(String, IndexFormat, u32)>,
    pub is_opaque: bool,
    pub transform: Transform,
}

#[derive(Clone, Debug)]
pub struct Boxes {
    pub buffer: String,
    pub stride: u32,
    pub count: u32,
    pub is_opaque: bool,
}

#[derive(Clone, Debug)]
pub struct TopLevel {
    pub name: String,
    /// Those of each element of the resource array.
    pub instances: Vec<Vec<Placement>>,
    pub line: u32,
}

/// An instance, with its bottom level by name.
#[derive(Clone, Debug)]
pub struct Placement {
    pub bottom: String,
    pub transform: Transform,
    pub id: u32,
    pub mask: u8,
    pub contribution: u32,
    pub flags: InstanceFlags,
}

fn transform(fields: &Fields) -> Result<Transform> {
    fields.or("Transform", IDENTITY, |node| {
        let numbers = node.items()?.iter().map(Node::f32).collect::<Result<Vec<_>>>()?;
        match numbers.as_chunks() {
            (&[x, y, z], []) => Ok([x, y, z]),
            _ => Err(node.error("a `Transform` needs twelve numbers, row by row")),
        }
    })
}

fn up_to(fields: &Fields, key: &str, default: u32, most: u32) -> Result<u32> {
    fields.or(key, default, |node| match node.u32()? {
        number if number <= most => Ok(number),
        _ => Err(node.error(format!("`{key}` exceeds the limit of {most}"))),
    })
}

fn triangles(node: &Node) -> Result<Triangles> {
    #[rustfmt::skip]
    let fields = node.fields(&[
        "VertexBuffer", "VertexFormat", "VertexStride", "VertexCount", "IndexBuffer", "IndexFormat", "IndexCount",
        "Opaque", "Transform",
    ])?;
    let indices = fields.optional("IndexBuffer", |buffer| {
        let format = fields.or("IndexFormat", IndexFormat::Uint32, Node::variant)?;
        Ok((buffer.string()?, format, fields.required("IndexCount")?.count(3 * MAX_PRIMITIVES)?))
    })?;
    Ok(Triangles {
        buffer: fields.required("VertexBuffer")?.string()?,
        format: fields.or("VertexFormat", VertexFormat::Solid, Node::variant)?,
        stride: fields.or("VertexStride", 12, Node::u32)?,
        count: fields.required("VertexCount")?.count(3 * MAX_PRIMITIVES)?,
        indices,
        is_opaque: fields.or("Opaque", true, Node::bool)?,
        transform: transform(&fields)?,
    })
}

fn boxes(node: &Node) -> Result<Boxes> {
    let fields = node.fields(&["AABBBuffer", "AABBCount", "AABBStride", "Opaque"])?;
    Ok(Boxes {
        buffer: fields.required("AABBBuffer")?.string()?,
        stride: fields.or("AABBStride", 24, Node::u32)?,
        count: fields.required("AABBCount")?.count(MAX_PRIMITIVES)?,
        is_opaque: fields.or("Opaque", true, Node::bool)?,
    })
}

fn placement(node: &Node) -> Result<Placement> {
    const CONTRIBUTION: &str = "InstanceContributionToHitGroupIndex";
    let fields = node.fields(&["BLAS", "Transform", "InstanceID", "InstanceMask", CONTRIBUTION, "InstanceFlags"])?;
    let flags = fields.list("InstanceFlags", |flag| {
        let name = flag.text()?;
        let names = || FLAG_NAMES.map(|row| row.0).join(", ");
        let row = FLAG_NAMES.iter().find(|row| row.0 == name);
        row.map(|row| row.1).ok_or_else(|| flag.error(format!("unknown flag `{name}`; expected one of {}", names())))
    })?;
    Ok(Placement {
        bottom: fields.required("BLAS")?.string()?,
        transform: transform(&fields)?,
        id: up_to(&fields, "InstanceID", 0, MAX_ID)?,
        mask: up_to(&fields, "InstanceMask", 255, 255)? as u8,
        contribution: up_to(&fields, CONTRIBUTION, 0, MAX_ID)?,
        flags: flags.into_iter().collect(),
    })
}

fn top_level(node: &Node) -> Result<TopLevel> {
    let fields = node.fields(&["Name", "ArraySize", "Instances"])?;
    let (size, listed) = (fields.or("ArraySize", 1, |size| size.count(MAX_ARRAY_SIZE))?, fields.required("Instances")?);
    let lists = if size == 1 { std::slice::from_ref(listed) } else { listed.items()? };
    if lists.len() != size as usize {
        return Err(node.error(format!("the `ArraySize` is {size}, but `Instances` has {} lists", lists.len())));
    }
    let instances = lists.iter().map(|list| list.items()?.iter().map(placement).collect()).collect::<Result<_>>()?;
    Ok(TopLevel { name: fields.required("Name")?.string()?, instances, line: node.line })
}

impl Structures {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields = node.fields(&["BLAS", "TLAS"])?;
        let bottom = fields.list("BLAS", |node| {
            let fields = node.fields(&["Name", "Triangles", "AABBs"])?;
            Ok(BottomLevel {
                name: fields.required("Name")?.string()?,
                triangles: fields.list("Triangles", triangles)?,
                boxes: fields.list("AABBs", boxes)?,
                line: node.line,
            })
        })?;
        Ok(Self { bottom, top: fields.list("TLAS", top_level)? })
    }

    pub(super) fn print(&self, out: &mut Printer) {
        out.list("BLAS", &self.bottom, |out, bottom| {
            out.name("Name", &bottom.name);
            out.list("Triangles", &bottom.triangles, print_triangles);
            out.list("AABBs", &bottom.boxes, |out, boxes| {
                out.name("AABBBuffer", &boxes.buffer);
                out.value("AABBCount", boxes.count);
                out.value("AABBStride", boxes.stride);
                out.unless("Opaque", boxes.is_opaque, true);
            });
        });
        out.list("TLAS", &self.top, |out, top| {
            out.name("Name", &top.name);
            out.unless("ArraySize", top.instances.len(), 1);
            match &top.instances[..] {
                [only] => out.required_list("Instances", only, print_placement),
                lists => out.list("Instances", lists, |out, list| out.inner_list(list, print_placement)),
            }
        });
    }
}

fn print_transform(out: &mut Printer, transform: &Transform) {
    if *transform != IDENTITY {
        let bytes: Vec<u8> = transform.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        out.padded_key("Transform");
        out.numbers(DataFormat::Float32, &bytes);
    }
}

fn print_triangles(out: &mut Printer, triangles: &Triangles) {
    out.name("VertexBuffer", &triangles.buffer);
    out.variant("VertexFormat", triangles.format);
    out.value("VertexStride", triangles.stride);
    out.value("VertexCount", triangles.count);
    if let Some((buffer, format, count)) = &triangles.indices {
        out.name("IndexBuffer", buffer);
        out.variant("IndexFormat", *format);
        out.value("IndexCount", count);
    }
    out.unless("Opaque", triangles.is_opaque, true);
    print_transform(out, &triangles.transform);
}

fn print_placement(out: &mut Printer, placement: &Placement) {
    out.name("BLAS", &placement.bottom);
    print_transform(out, &placement.transform);
    out.unless("InstanceID", placement.id, 0);
    out.unless("InstanceMask", placement.mask, 255);
    out.unless("InstanceContributionToHitGroupIndex", placement.contribution, 0);
    if !placement.flags.is_empty() {
        out.padded_key("InstanceFlags");
        out.row(FLAG_NAMES.iter().filter(|row| placement.flags.contains(row.1)).map(|row| row.0.into()));
    }
}

impl Pipeline {
    /// `count` elements of `len` bytes each.
    fn elements(&self, name: &str, [count, stride]: [u32; 2], len: usize, line: u32) -> Result<Vec<&[u8]>> {
        let bytes = &self.named(name, line)?.data[0];
        let element = |index: u32| bytes.get(index as usize * stride as usize..)?.get(..len);
        let too_short = || PipelineError::new(line, format!("buffer `{name}` is too short for {count} elements"));
        (0..count).map(element).collect::<Option<_>>().ok_or_else(too_short)
    }

    fn triangle_geometry(&self, triangles: &Triangles, line: u32) -> Result<Geometry> {
        let len = if triangles.format == VertexFormat::Flat { 8 } else { 12 };
        let vertices = self.elements(&triangles.buffer, [triangles.count, triangles.stride], len, line)?;
        let indices: Vec<u64> = match &triangles.indices {
            Some((buffer, format, count)) => {
                let len = if *format == IndexFormat::Uint16 { 2 } else { 4 };
                let listed = self.elements(buffer, [*count, len], len as usize, line)?;
                listed.into_iter().map(|bytes| Component::U64.decode(bytes)).collect()
            }
            None => (0..triangles.count.into()).collect(),
        };
        let corner = |&index: &u64| {
            let past = || PipelineError::new(line, format!("the index {index} is past the `VertexCount`"));
            let [x, y, z] = point(vertices.get(index as usize).ok_or_else(past)?);
            Ok(triangles.transform.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]))
        };
        let corners = indices.iter().map(corner).collect::<Result<Vec<_>>>()?;
        let solids = corners.as_chunks().0.iter().copied().map(Solid::Triangle).collect();
        Ok(Geometry { solids, is_opaque: triangles.is_opaque })
    }

    fn geometries(&self, bottom: &BottomLevel) -> Result<Arc<[Geometry]>> {
        if bottom.triangles.is_empty() == bottom.boxes.is_empty() {
            return Err(PipelineError::new(bottom.line, "a BLAS needs either `Triangles` or `AABBs`"));
        }
        let of_boxes = |boxes: &Boxes| {
            let listed = self.elements(&boxes.buffer, [boxes.count, boxes.stride], 24, bottom.line)?;
            let solids = listed.into_iter().map(|bytes| Solid::Box([point(bytes), point(&bytes[12..])])).collect();
            Ok(Geometry { solids, is_opaque: boxes.is_opaque })
        };
        let of_triangles = bottom.triangles.iter().map(|triangles| self.triangle_geometry(triangles, bottom.line));
        of_triangles.chain(bottom.boxes.iter().map(of_boxes)).collect()
    }

    /// One for each element of the top-level structure of this name.
    pub fn scenes(&self, name: &str) -> Result<Vec<Arc<Scene>>> {
        let Structures { bottom, top } = &self.structures;
        let built = bottom.iter().map(|bottom| self.geometries(bottom)).collect::<Result<Vec<_>>>()?;
        let instance = |placement: &Placement, line| {
            let Placement { transform, id, mask, contribution, flags, .. } = *placement;
            let missing = || PipelineError::new(line, format!("`BLAS` has no `{}`", placement.bottom));
            let at = bottom.iter().position(|bottom| bottom.name == placement.bottom).ok_or_else(missing)?;
            Ok(Instance { geometries: built[at].clone(), to_world: transform, id, mask, contribution, flags })
        };
        let all = top.iter().flat_map(|top| top.instances.iter().map(move |placements| (top, placements)));
        let scenes = (0..).zip(all).filter(|(_, (top, _))| top.name == name).map(|(number, (top, placements))| {
            let instances = placements.iter().map(|placement| instance(placement, top.line)).collect::<Result<_>>()?;
            Ok(Arc::new(Scene { number, instances }))
        });
        scenes.collect()
    }

    pub(super) fn validate_structures(&self) -> Result<()> {
        self.structures.top.iter().try_for_each(|top| self.scenes(&top.name).map(drop))
    }
}

/// Up to three floats.
fn point(bytes: &[u8]) -> [f32; 3] {
    [0, 1, 2].map(|axis| bytes.as_chunks().0.get(axis).copied().map_or(0.0, f32::from_le_bytes))
}
