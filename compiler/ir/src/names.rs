//! What the source calls the numbers in its constant buffers. Only a user's settings and messages go by these.

use std::fmt;

use crate::{Layout, LayoutData, Module, ResourceId, Scalar};

/// The names within a [`Layout`]. An array has those of its element.
#[derive(Clone, Debug, PartialEq)]
pub enum Names {
    /// A scalar, a vector or a matrix.
    Number {
        /// Whether it is a signed integer.
        is_signed: bool,
    },
    /// One for each member. A base class has an empty name.
    Struct(Vec<(String, Names)>),
}

/// One step from a buffer towards one of its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathStep<'a> {
    /// The buffer, or a member.
    Name(&'a str),
    /// An element of an array, or a row of a matrix.
    Element(u32),
    /// A component of a vector.
    Component(u32),
}

/// One scalar of a constant buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedScalar<'a> {
    /// The buffer.
    pub resource: ResourceId,
    /// It starts with the buffer's name.
    pub path: Vec<PathStep<'a>>,
    /// In bytes.
    pub offset: u32,
    /// As it is stored.
    pub scalar: Scalar,
    /// Whether it is a signed integer.
    pub is_signed: bool,
}

/// The letters of a vector's components.
pub const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// No API has larger constant buffers.
const MOST_SCALARS: usize = 1 << 16;

impl fmt::Display for NamedScalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The block that holds loose uniforms has no name in the source.
        let steps = self.path.iter().filter(|step| **step != PathStep::Name("$Globals"));
        steps.enumerate().try_for_each(|(at, step)| match *step {
            PathStep::Name(name) => write!(f, "{}{name}", if at == 0 { "" } else { "." }),
            PathStep::Component(index) if let Some(letter) = COMPONENTS.get(index as usize) => write!(f, ".{letter}"),
            PathStep::Element(index) | PathStep::Component(index) => write!(f, "[{index}]"),
        })
    }
}

impl Module {
    /// The scalars of the constant buffers whose members have names.
    pub fn named_scalars(&self) -> Vec<NamedScalar<'_>> {
        let mut all = Vec::new();
        for (id, names) in self.constant_names.iter() {
            let resource = &self.resources[*id];
            if let Some(layout) = self.types.as_handle(resource.ty).and_then(|handle| handle.element) {
                let path = vec![PathStep::Name(&resource.name)];
                let buffer = NamedScalar { resource: *id, path, offset: 0, scalar: Scalar::I32, is_signed: false };
                self.flatten(&buffer, layout, names, &mut all);
            }
        }
        all
    }

    fn flatten<'a>(&self, whole: &NamedScalar<'a>, layout: Layout, names: &'a Names, all: &mut Vec<NamedScalar<'a>>) {
        let part = |step: Option<PathStep<'a>>, offset: u32| NamedScalar {
            path: whole.path.iter().copied().chain(step).collect(),
            offset: whole.offset.saturating_add(offset),
            ..*whole
        };
        match (self.types.layout_data(layout), names) {
            _ if all.len() >= MOST_SCALARS => {}
            (&LayoutData::Num { scalar, width, stride }, &Names::Number { is_signed }) => {
                for index in 0..u32::from(width) {
                    let step = (width > 1).then_some(PathStep::Component(index));
                    all.push(NamedScalar { scalar, is_signed, ..part(step, index.saturating_mul(stride)) });
                }
            }
            (&LayoutData::Array { element, len, stride }, _) if self.types.extent(element) > 0 => {
                for index in 0..len.min(MOST_SCALARS as u32) {
                    let part = part(Some(PathStep::Element(index)), index.saturating_mul(stride));
                    self.flatten(&part, element, names, all);
                }
            }
            (LayoutData::Struct(members), Names::Struct(names)) => {
                for (&(offset, member), (name, names)) in members.iter().zip(names) {
                    let step = (!name.is_empty()).then_some(PathStep::Name(name));
                    self.flatten(&part(step, offset), member, names, all);
                }
            }
            _ => {}
        }
    }
}
