//! Reads the entry point's signatures into input and output globals.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Claim, Constant, Global, GlobalId, Interface, Interpolation, Loc, Marks, Module, PrimaryMap, Rate, Space, Stage,
    SystemValue, Topology, Type,
};

use super::locations::Locations;
use super::resources::ComponentType;
use super::types::TypeMap;
use super::{Entry, Unit};
use crate::error::Result;
use crate::llvm::{self, Node};
use crate::ops::ATTRIBUTE_AT_VERTEX;

/// The rows of a signature.
const MAX_ROWS: usize = 32;
/// A tag in an element's extra properties.
const STREAM: u32 = 0;
/// The most vertices or primitives of a mesh shader.
const MAX_MESH_OUTPUTS: u32 = 256;

/// Which of an entry point's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Input,
    Output,
    /// Of a mesh's primitives, or of a patch.
    Primitive,
}

#[derive(Clone)]
pub(crate) struct Element {
    /// One global, or one for each row where the rows' semantic indices are not consecutive.
    pub globals: Vec<GlobalId>,
    pub rows: u32,
    pub is_signed: bool,
}

#[derive(Default)]
pub(crate) struct Signatures {
    elements: FxHashMap<(Side, u32), Element>,
    /// The inputs that an op of their own reads.
    system_values: FxHashMap<SystemValue, GlobalId>,
    /// A mesh shader's `out indices`.
    pub indices: Option<GlobalId>,
}

impl Signatures {
    pub(super) fn read<'a>(
        source: &'a llvm::Module<'a>,
        entry: Entry<'a>,
        type_map: &TypeMap<'a>,
        module: &mut Module,
        globals: &mut PrimaryMap<GlobalId, Global>,
    ) -> Result<Self> {
        let calls = source.functions.iter().flat_map(llvm::Function::operations);
        let argument = |call: &llvm::Operation<'_>, index: usize| call.operands.get(index)?.int();
        let at_vertex = calls.filter(|c| c.callee.starts_with("dx.op.") && argument(c, 0) == Some(ATTRIBUTE_AT_VERTEX));
        let per_vertex: FxHashSet<u32> = at_vertex.filter_map(|call| argument(call, 1)).collect();
        let is_mesh = module.entry.stage == Stage::Mesh;
        let most = |index| entry.mesh_state().get(index).int().unwrap_or(0).clamp(1, MAX_MESH_OUTPUTS);

        let (given, points) = (entry.input_vertices(module), module.entry.threads[0]);
        let mut signatures = Self::default();
        let mut reader = Reader { type_map, module, globals };
        for (side, list) in [Side::Input, Side::Output, Side::Primitive].into_iter().zip(entry.node.get(2).items()) {
            for node in list.items() {
                let number = node.require(0, "a signature element's number")?;
                let copies = match side {
                    Side::Input if per_vertex.contains(&number) => (Rate::Vertex, 3),
                    Side::Output if is_mesh => (Rate::Vertex, most(1)),
                    Side::Primitive if is_mesh => (Rate::Primitive, most(2)),
                    Side::Primitive => (Rate::Patch, 1),
                    Side::Input if let Some(count) = given.filter(|_| !is_of_primitive(node)) => (Rate::Vertex, count),
                    Side::Output if entry.stage == Stage::Hull => (Rate::Vertex, points),
                    Side::Input | Side::Output => (Rate::Thread, 1),
                };
                signatures.elements.insert((side, number), reader.element(node, side, copies)?);
            }
        }
        if is_mesh {
            let corners = if module.entry.topology == Some(Topology::Line) { 2 } else { 3 };
            let ty = module.types.array(Type::Num(wavecheck_ir::Scalar::I32, corners), most(2));
            let interface =
                Interface { semantic: SystemValue::Indices.semantic().into(), rate: Rate::Primitive, ..flat() };
            let loc = Locations::in_text(entry.mesh_state().at);
            signatures.indices = Some(globals.push(variable(Space::Output, ty, interface, loc)));
        }
        Ok(signatures)
    }

    pub fn element(&self, side: Side, number: u32) -> Option<&Element> {
        self.elements.get(&(side, number))
    }
}

impl Unit<'_> {
    /// The input for a system value that an op reads, which the signature may list too.
    pub fn system_value(&mut self, value: SystemValue, loc: Loc) -> GlobalId {
        *self.signatures.system_values.entry(value).or_insert_with(|| {
            let has_semantic =
                |global: &Global| global.interface.as_ref().is_some_and(|i| i.is(value) && i.rate == Rate::Thread);
            let listed = self.globals.iter().find(|(_, global)| global.space == Space::Input && has_semantic(global));
            listed.map(|(id, _)| id).unwrap_or_else(|| {
                let interface = Interface { semantic: value.semantic().into(), ..flat() };
                self.globals.push(variable(Space::Input, Type::I32, interface, loc))
            })
        })
    }
}

/// Whether an input is one for a whole primitive, in a stage that is given several vertices.
fn is_of_primitive(element: Node<'_>) -> bool {
    let value = SystemValue::of(&element.get(1).text().unwrap_or_default().to_uppercase());
    matches!(value, Some(SystemValue::PrimitiveId | SystemValue::GsInstanceId))
}

fn flat() -> Interface {
    Interface { interpolation: Interpolation::Flat, ..Interface::default() }
}

fn variable(space: Space, ty: Type, interface: Interface, loc: Loc) -> Global {
    let name = format!("{}.{}{}", <&str>::from(space), interface.semantic, interface.index);
    Global { name, space, ty, initial: Constant::Undef, marks: Marks::empty(), interface: Some(interface), loc }
}

struct Reader<'r, 'a> {
    type_map: &'r TypeMap<'a>,
    module: &'r mut Module,
    globals: &'r mut PrimaryMap<GlobalId, Global>,
}

impl Reader<'_, '_> {
    /// The node holds: number, semantic, component type, kind, semantic indices, interpolation, rows, columns.
    fn element(&mut self, node: Node<'_>, side: Side, (rate, copies): (Rate, u32)) -> Result<Element> {
        let component = ComponentType(node.require(2, "a component type")?);
        let indices: Vec<u32> = node.get(4).items().filter_map(Node::int).take(MAX_ROWS).collect();
        let (rows, columns) = (node.require(6, "a number of rows")?, node.require(7, "a number of columns")?);
        let scalar = self.type_map.scalar(&component.ty());
        let Some(scalar) = scalar.filter(|_| rows > 0 && indices.len() == rows as usize && (1..=4).contains(&columns))
        else {
            return Err(node.at.error(format!(
                "a signature element needs 1 to 4 columns, and 1 to {MAX_ROWS} rows with a semantic index each"
            )));
        };
        let is_whole = indices.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        let mut ty = Type::Num(scalar, columns as u16);
        if is_whole && rows > 1 {
            ty = self.module.types.array(ty, rows);
        }
        if rate.is_arrayed() {
            ty = self.module.types.array(ty, copies);
        }
        let interpolation = match node.get(5).int() {
            Some(1) => Interpolation::Flat,
            Some(4 | 5 | 7) => Interpolation::NoPerspective,
            _ => Interpolation::Perspective,
        };
        let claims = match node.get(5).int() {
            Some(3 | 5) => Claim::CENTROID,
            Some(6 | 7) => Claim::SAMPLE,
            _ => Claim::empty(),
        };
        let semantic = node.get(1).text().unwrap_or_default().to_uppercase();
        let space = if side == Side::Input || side == Side::Primitive && self.module.entry.stage == Stage::Domain {
            Space::Input
        } else {
            Space::Output
        };
        let globals = indices[..if is_whole { 1 } else { indices.len() }].iter().map(|&index| {
            let interface = Interface {
                stream: node.get(10).tagged(STREAM).int().unwrap_or(0),
                semantic: semantic.clone(),
                index,
                location: None,
                rate,
                interpolation,
                claims: claims.into(),
            };
            self.globals.push(variable(space, ty, interface, Locations::in_text(node.at)))
        });
        Ok(Element { globals: globals.collect(), rows, is_signed: component.is_signed() })
    }
}
