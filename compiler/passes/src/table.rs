//! Side tables for a function's ids that are cheap to make, since most passes make several and change little.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use wavecheck_ir::{EntityRef, SecondaryMap};

/// A table with room for `bound` ids already, which would otherwise grow one entry at a time.
pub(crate) fn dense<K: EntityRef, V: Copy>(bound: usize, default: V) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_default(default);
    table.resize(bound);
    table
}

/// A table of lists, or other large entries, that few ids have.
pub(crate) struct Sparse<K, V> {
    /// Each id's position in `entries`, whose first is the default.
    slots: Vec<u32>,
    entries: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V: Default> Default for Sparse<K, V> {
    fn default() -> Self {
        Self { slots: Vec::new(), entries: vec![V::default()], key: PhantomData }
    }
}

impl<K: EntityRef, V> Index<K> for Sparse<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        &self.entries[self.slots.get(key.index()).map_or(0, |&slot| slot as usize)]
    }
}

impl<K: EntityRef, V: Default> IndexMut<K> for Sparse<K, V> {
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.slots.len() {
            self.slots.resize(2 * key.index() + 16, 0);
        }
        let slot = &mut self.slots[key.index()];
        if *slot == 0 {
            *slot = self.entries.len() as u32;
            self.entries.push(V::default());
        }
        &mut self.entries[*slot as usize]
    }
}
