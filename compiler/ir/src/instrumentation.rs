//! The two kinds of buffer through which instrumented code talks to its host. Both hold 32-bit words.
//!
//! The *state* of a descriptor set starts with one word for each resource of the module, by id: the position of its
//! block. A block is the number of descriptors bound, then for each 0 if it is not initialised, or else one more than
//! its length. A length counts a structured buffer's elements, a typed buffer's texels or another buffer's bytes, and
//! is 0 for a texture or sampler.
//!
//! The *log* starts with the number of errors, zero at first. As many records as fit follow.

use std::fmt;

use strum::FromRepr;

use crate::{Binding, Resource};

/// The state of a set, from the lengths of the descriptors of each resource of the module, in order. A resource of
/// another set may have none.
pub fn descriptor_state(resources: &[Vec<Option<u32>>]) -> Vec<u32> {
    let mut words = vec![0; resources.len()];
    for (id, descriptors) in resources.iter().enumerate() {
        words[id] = words.len() as u32;
        words.push(descriptors.len() as u32);
        words.extend(descriptors.iter().map(|length| length.map_or(0, |length| length.saturating_add(1))));
    }
    words
}

impl Resource {
    /// The set and binding that instrumented code reports: Vulkan's, or else the register's space and number.
    pub fn set_and_binding(&self) -> Option<(u32, u32)> {
        let Binding::Descriptor { register, vulkan } = self.binding else { return None };
        vulkan.map(|at| (at.set, at.binding)).or(register.map(|at| (at.space, at.index)))
    }
}

/// What was wrong with an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr, strum::Display)]
#[repr(u32)]
pub enum DebugError {
    /// An index is past the end of its array of descriptors.
    #[strum(serialize = "descriptor index out of range")]
    BadIndex = 1,
    /// A descriptor was never written.
    #[strum(serialize = "descriptor not initialised")]
    Uninitialised,
    /// An access is past the end of a buffer.
    #[strum(serialize = "buffer access out of bounds")]
    BufferBounds,
    /// An access is past the end of a texel buffer.
    #[strum(serialize = "texel access out of bounds")]
    TexelBounds,
}

/// One record of the log: its fields, in order, a word each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DebugRecord {
    /// What went wrong.
    pub error: DebugError,
    /// The descriptor's set.
    pub set: u32,
    /// The descriptor's binding.
    pub binding: u32,
    /// The index in the array of descriptors.
    pub index: u32,
    /// The last element, texel or byte accessed.
    pub position: u32,
    /// The line of the source.
    pub line: u32,
}

impl DebugRecord {
    /// The size of a record in the log.
    pub const WORDS: usize = 6;
    /// The size of a log that holds 1024 records.
    pub const LOG_WORDS: usize = 1 + 1024 * Self::WORDS;

    /// The records of a log. Its first word says how many there would be if all had fitted.
    pub fn decode(log: &[u32]) -> Vec<Self> {
        let Some((&count, records)) = log.split_first() else { return Vec::new() };
        let record = |&[code, set, binding, index, position, line]: &[u32; Self::WORDS]| {
            Some(Self { error: DebugError::from_repr(code)?, set, binding, index, position, line })
        };
        records.as_chunks().0.iter().take(count as usize).filter_map(record).collect()
    }
}

impl fmt::Display for DebugRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { error, set, binding, index, position, line } = *self;
        write!(f, "line {line}: error {} ({error}): set {set}, binding {binding}, descriptor {index}", error as u32)?;
        if error >= DebugError::BufferBounds { write!(f, ", position {position}") } else { Ok(()) }
    }
}
