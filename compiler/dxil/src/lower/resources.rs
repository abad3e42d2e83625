//! Reads the resource tables, and the resource properties of `annotateHandle`.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use wavecheck_ir::{
    Access, Aggregate, Binding, Claim, Coherence, HandleType, Layout, LayoutData, Module, Register, RegisterClass,
    Resource, ResourceId, Scalar, Shape, Type, Types,
};

use super::Unit;
use super::types::TypeMap;
use crate::error::Result;
use crate::llvm::{self, Node, Ty};

/// By DXIL's number for the class.
const CLASSES: [RegisterClass; 4] = [RegisterClass::T, RegisterClass::U, RegisterClass::B, RegisterClass::S];
/// How the table of bindings writes each class.
const LISTED_CLASSES: [&str; 4] = ["T", "U", "CB", "S"];

/// By DXIL's number for the kind. The second `Constant` is a tbuffer.
const SHAPES: [Shape; 17] = [
    Shape::Opaque,
    Shape::Texture1D,
    Shape::Texture2D,
    Shape::Texture2DMs,
    Shape::Texture3D,
    Shape::TextureCube,
    Shape::Texture1DArray,
    Shape::Texture2DArray,
    Shape::Texture2DMsArray,
    Shape::TextureCubeArray,
    Shape::TypedBuffer,
    Shape::Raw,
    Shape::Structured,
    Shape::Constant,
    Shape::Sampler,
    Shape::Constant,
    Shape::Scene,
];

// Tags in a resource's extra properties.
const COMPONENT_TYPE: u32 = 0;
const STRIDE: u32 = 1;

/// The bytes in one row of a constant buffer.
pub(crate) const ROW: u32 = 16;

/// DXIL's code for the type of a texel's or signature element's components.
#[derive(Clone, Copy)]
pub(super) struct ComponentType(pub u32);

impl ComponentType {
    pub fn ty(self) -> Ty<'static> {
        match self.0 {
            1 => Ty::Int(1),
            2 | 3 => Ty::Int(16),
            6 | 7 => Ty::Int(64),
            8 | 11 | 12 => Ty::Float(16),
            9 | 13 | 14 => Ty::Float(32),
            10 | 15 | 16 => Ty::Float(64),
            _ => Ty::Int(32),
        }
    }

    fn norm(self) -> Option<Claim> {
        (11..=16).contains(&self.0).then_some(if self.0 % 2 == 1 { Claim::SNORM } else { Claim::UNORM })
    }

    pub fn is_signed(self) -> bool {
        matches!(self.0, 2 | 4 | 6)
    }
}

/// A range of descriptors.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub id: ResourceId,
    pub ty: Type,
    pub first_register: u32,
}

#[derive(Default)]
pub(crate) struct Resources<'a> {
    by_number: FxHashMap<(u32, u32), Range>,
    by_register: FxHashMap<(u32, u32, u32), Range>,
    by_symbol: FxHashMap<&'a str, Range>,
    /// The resources whose texels are unsigned integers.
    unsigned: Vec<ResourceId>,
}

impl<'a> Resources<'a> {
    pub(super) fn read(source: &'a llvm::Module<'a>, type_map: &mut TypeMap<'a>, module: &mut Module) -> Result<Self> {
        let (mut resources, listed) = (Self::default(), listed_names(source.header));
        for (class, number) in CLASSES.into_iter().zip(0u32..) {
            for node in source.named_node("dx.resources").get(number as usize).items() {
                let (space, index) = (node.require(3, "a register space")?, node.require(4, "a register")?);
                let count = Some(node.require(5, "a number of descriptors")?).filter(|&count| count != u32::MAX);
                let handle = handle_type(source, type_map, &mut module.types, class, node)?;
                let is_coherent = class == RegisterClass::U && node.get(7).int() == Some(1);
                let in_class = node.require(0, "a resource's number")?;
                let unnamed = || match listed.get(&*format!("{}{in_class}", LISTED_CLASSES[number as usize])) {
                    Some(&name) => name.to_owned(),
                    None => format!("{}{index}_space{space}", <&str>::from(class)),
                };
                let name = node.get(2).text().filter(|name| !name.is_empty()).unwrap_or_else(unnamed);
                // A library leaves a register to its linker, so such a resource is known by its name, and put where that says.
                let register = match index {
                    u32::MAX => Register { class, index: FxBuildHasher.hash_one(&name) as u32 >> 1, space: u32::MAX },
                    _ => Register { class, index, space },
                };
                let ty = module.types.handle(handle);
                let id = module.resources.push(Resource {
                    name,
                    ty,
                    binding: Binding::Descriptor { register: Some(register), vulkan: None },
                    count,
                    coherence: if is_coherent { Coherence::Coherent } else { Coherence::Group },
                    claims: component_type(class, node)
                        .norm()
                        .filter(|_| handle.is_writable())
                        .unwrap_or_default()
                        .into(),
                });
                let range = Range { id, ty, first_register: index };
                resources.by_number.insert((number, in_class), range);
                resources.by_register.insert((number, space, index), range);
                resources.by_symbol.extend(node.get(1).symbol().map(|symbol| (symbol, range)));
                if handle.shape.is_image() && !component_type(class, node).is_signed() {
                    resources.unsigned.push(id);
                }
            }
        }
        Ok(resources)
    }

    pub fn by_number(&self, class: u32, number: u32) -> Option<Range> {
        self.by_number.get(&(class, number)).copied()
    }

    pub fn by_register(&self, class: u32, space: u32, first: u32) -> Option<Range> {
        self.by_register.get(&(class, space, first)).copied()
    }

    pub fn by_symbol(&self, symbol: &str) -> Option<Range> {
        self.by_symbol.get(symbol).copied()
    }

    pub fn has_unsigned_texels(&self, id: ResourceId) -> bool {
        self.unsigned.binary_search(&id).is_ok()
    }
}

/// Resources' names by their ids, such as `U0`. DXC strips them from the module, but lists them in a comment.
fn listed_names(header: &str) -> FxHashMap<&str, &str> {
    let table = header.lines().skip_while(|line| !line.starts_with("; Resource Bindings:"));
    let rows = table.map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter_map(|row| if let [";", name, _, _, _, id, _, _] = *row { Some((id, name)) } else { None }).collect()
}

fn shape(kind: u32) -> Shape {
    SHAPES.get(kind as usize).copied().unwrap_or(Shape::Opaque)
}

fn access(is_uav: bool, is_ordered: bool) -> Access {
    match (is_uav, is_ordered) {
        (false, _) => Access::Read,
        (true, false) => Access::ReadWrite,
        (true, true) => Access::RasterOrdered,
    }
}

fn extra_properties(class: RegisterClass, node: Node<'_>) -> Node<'_> {
    node.get(if class == RegisterClass::U { 10 } else { 8 })
}

fn component_type(class: RegisterClass, node: Node<'_>) -> ComponentType {
    ComponentType(extra_properties(class, node).tagged(COMPONENT_TYPE).int().unwrap_or(0))
}

fn handle_type<'a>(
    source: &'a llvm::Module<'a>,
    type_map: &mut TypeMap<'a>,
    types: &mut Types,
    class: RegisterClass,
    node: Node<'a>,
) -> Result<HandleType> {
    let kind = node.require(6, "a resource's kind or size")?;
    let shape = match class {
        RegisterClass::B => Shape::Constant,
        RegisterClass::S if kind == 1 => Shape::ComparisonSampler,
        RegisterClass::S => Shape::Sampler,
        RegisterClass::T | RegisterClass::U => shape(kind),
    };
    let mut handle = HandleType::new(shape, access(class == RegisterClass::U, node.get(9).int() == Some(1)));

    // The symbol is a pointer to the HLSL object, or to an array of them. The object starts with its element.
    let mut object = node.get(1).operand().map_or(&Ty::Opaque, |symbol| &symbol.ty);
    while let Ty::Pointer(inner, _) | Ty::Array(_, inner) = object {
        object = inner;
    }
    let element = if let Ty::Struct(members) = source.resolve(object) { members.first() } else { None };
    let mut lower = |ty: Option<&Ty<'a>>| type_map.lower(types, ty?, node.at).ok();
    match shape {
        Shape::Constant => {
            handle.stride = if class == RegisterClass::B { kind } else { 0 };
            handle.element = lower(Some(object)).and_then(|block| contents(types, block, Packing::Rows, kind));
        }
        Shape::Structured => {
            handle.stride = extra_properties(class, node).tagged(STRIDE).int().unwrap_or(0);
            handle.element = lower(element).and_then(|ty| contents(types, ty, Packing::Natural, handle.stride));
        }
        _ if shape.is_image() => {
            let coded = lower(Some(&component_type(class, node).ty())).and_then(Type::scalar);
            let declared = lower(element).unwrap_or(Type::I32);
            // A 64-bit texel is coded as 32-bit words.
            let scalar = declared.scalar().filter(|scalar| scalar.bits() == 64).or(coded);
            handle.element = Some(texel(types, scalar, types.leaf_count(declared)));
        }
        _ => {}
    }
    Ok(handle)
}

fn texel(types: &mut Types, scalar: Option<Scalar>, channels: u64) -> Layout {
    types.packed(scalar.filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::I32), channels.clamp(1, 4) as u16)
}

impl Unit<'_> {
    /// The handle that the two words of a `%dx.types.ResourceProperties` describe.
    pub fn annotated_type(&self, types: &mut Types, [basic, detail]: [u32; 2]) -> HandleType {
        let bit = |index: u32| basic >> index & 1 == 1;
        let mut handle = HandleType::new(shape(basic & 0xFF), access(bit(12), bit(13)));
        match handle.shape {
            Shape::Sampler if bit(15) => handle.shape = Shape::ComparisonSampler,
            Shape::Constant | Shape::Structured => handle.stride = detail,
            shape if shape.is_image() => {
                let scalar = self.type_map.scalar(&ComponentType(detail & 0xFF).ty());
                handle.element = Some(texel(types, scalar, (detail >> 8 & 0xFF).into()));
            }
            _ => {}
        }
        handle
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Packing {
    /// As in C.
    Natural,
    /// As in a constant buffer.
    Rows,
}

/// The largest element or block that is described, in scalars.
const MAX_DESCRIBED: u64 = 1 << 14;

/// Where the fields of a buffer probably lie. It guides invented inputs, and no access depends on it.
fn contents(types: &mut Types, ty: Type, packing: Packing, size: u32) -> Option<Layout> {
    let (layout, _) = lay_out(types, Some(ty).filter(|&ty| types.leaf_count(ty) <= MAX_DESCRIBED)?, packing)?;
    (types.extent(layout) <= size).then_some(layout)
}

/// A layout and its alignment.
fn lay_out(types: &mut Types, ty: Type, packing: Packing) -> Option<(Layout, u32)> {
    let least = if packing == Packing::Rows { ROW } else { 1 };
    match types.as_aggregate(ty).cloned() {
        None => ty.scalar().map(|scalar| (types.packed(scalar, ty.width()), scalar.bytes())),
        Some(_) if types.leaf_count(ty) == 0 => Some((types.layout(LayoutData::Struct([].into())), 1)),
        Some(Aggregate::Array(element, len)) => {
            let (element, alignment) = lay_out(types, element, packing)?;
            let stride = types.extent(element).next_multiple_of(alignment.max(least));
            Some((types.layout(LayoutData::Array { element, len, stride }), alignment.max(least)))
        }
        Some(Aggregate::Struct(members)) => {
            let (mut placed, mut end, mut widest) = (Vec::new(), 0u32, least);
            for &member in members.iter() {
                let (layout, alignment) = lay_out(types, member, packing)?;
                let (mut offset, size) = (end.next_multiple_of(alignment), types.extent(layout));
                if packing == Packing::Rows && offset % ROW + size > ROW {
                    offset = offset.next_multiple_of(ROW);
                }
                placed.push((offset, layout));
                end = offset + if packing == Packing::Rows { size } else { size.next_multiple_of(alignment) };
                widest = widest.max(alignment);
            }
            Some((types.layout(LayoutData::Struct(placed.into())), widest))
        }
    }
}
