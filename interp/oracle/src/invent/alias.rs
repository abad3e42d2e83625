//! Binds one buffer to several registers, as `-res-may-alias` allows.

use fastrand::Rng;
use wavecheck_pipeline::{Buffer, Resource, ResourceClass};

use super::Draft;

impl Draft {
    /// Points some writable resources at the buffer of another that is laid out alike. Says whether there were any.
    pub fn share_a_buffer(&mut self, rng: &mut Rng) -> bool {
        let buffers = &self.pipeline.buffers;
        let layout = |resource: &Resource| {
            let is_plain = resource.kind.class() == ResourceClass::ReadWrite && !resource.has_counter;
            let Buffer { format, channels, stride, data, .. } =
                buffers.iter().find(|buffer| is_plain && buffer.name == resource.name)?;
            Some((resource.kind, *format, *channels, *stride, data.len()))
        };
        let mut writable: Vec<_> = self
            .pipeline
            .sets
            .iter_mut()
            .flatten()
            .filter_map(|resource| Some((layout(resource)?, resource)))
            .collect();
        rng.shuffle(&mut writable);
        let has_twin = |(own, resource): &&(_, &mut Resource)| {
            writable.iter().any(|(layout, other)| layout == own && other.name != resource.name)
        };
        let Some((own, name)) = writable.iter().find(has_twin).map(|(own, resource)| (*own, resource.name.clone()))
        else {
            return false;
        };
        writable.retain(|(layout, other)| *layout == own && other.name != name);
        let count = if rng.bool() { 1 } else { writable.len() };
        for (_, other) in &mut writable[..count] {
            other.name.clone_from(&name);
        }
        true
    }
}
