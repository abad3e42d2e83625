//! What enters and leaves a stage, row by row, and how rows are matched: by semantic or by location.

use std::borrow::Cow;

use wavecheck_ir::{Api, Global, GlobalId, Interface, Module, Rate, Scalar, Space, SystemValue, Type, Types};

use crate::image::Component;

/// The most scalars in one input variable.
const MAX_INPUT_SCALARS: u64 = 1 << 12;

/// An input or output variable, as the rows of a signature.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The vertices or primitives that one variable covers; 1 if its rate has no array.
    pub copies: u32,
    pub count: u32,
    pub scalar: Scalar,
    pub width: u32,
}

impl Rows {
    pub fn of(types: &Types, ty: Type, rate: Rate) -> Self {
        let (copies, one) = match types.member_count(ty).zip(types.member(ty, 0)) {
            Some(array) if rate.is_arrayed() => array,
            _ => (1, ty),
        };
        let mut row = one;
        while let (Some(_), Some(element)) = (types.as_aggregate(row), types.member(row, 0)) {
            row = element;
        }
        let width = u32::from(row.width());
        let count = (types.leaf_count(one).min(MAX_INPUT_SCALARS) as u32) / width;
        Self { copies: copies.min(MAX_INPUT_SCALARS as u32), count, scalar: row.scalar().unwrap_or(Scalar::I32), width }
    }

    /// The scalars of the variable for each of `threads`, given those of `(thread, copy, row, component)`.
    pub fn collect(self, threads: usize, scalar: impl Fn(usize, usize, usize, usize) -> u64) -> Vec<u64> {
        let [copies, rows, width] = [self.copies, self.count, self.width].map(|n| n as usize);
        let at = |n: usize| scalar(n / width / rows / copies, n / width / rows % copies, n / width % rows, n % width);
        (0..threads * copies * rows * width).map(at).collect()
    }
}

/// The semantic of one row with its index, such as `TEXCOORD3`; empty if there is none. A patch's constants and its
/// control points may share a semantic, so those of the user's start with `PATCH.`.
pub fn semantic_key(interface: &Interface, row: u32) -> String {
    match interface.semantic.as_str() {
        "" => String::new(),
        semantic if interface.rate == Rate::Patch && interface.system().is_none() => {
            format!("PATCH.{semantic}{}", interface.index.wrapping_add(row))
        }
        semantic => format!("{semantic}{}", interface.index.wrapping_add(row)),
    }
}

/// One row of a signature, for many threads.
pub struct Column {
    /// As [`semantic_key`] spells it.
    pub semantic: String,
    pub location: Option<u32>,
    pub scalar: Scalar,
    pub width: usize,
    pub values: Vec<u64>,
}

impl Column {
    /// Reads `channels` numbers at the start of each element.
    pub fn decode<'a>(
        name: &str,
        location: Option<u32>,
        component: Component,
        channels: usize,
        elements: impl Iterator<Item = &'a [u8]>,
    ) -> Self {
        let scalar = match component {
            Component::F64 => Scalar::F64,
            _ if component.reads_as_f32() => Scalar::F32,
            _ => Scalar::I64,
        };
        let numbers = elements.flat_map(|bytes| bytes.chunks_exact(component.byte_len()).take(channels));
        let index = if name.is_empty() || name.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
        let semantic = name.to_ascii_uppercase() + index;
        Self {
            semantic,
            location,
            scalar,
            width: channels.max(1),
            values: numbers.map(|n| component.decode(n)).collect(),
        }
    }

    /// Whether it is the first row of a system value.
    pub fn is(&self, value: SystemValue) -> bool {
        self.semantic.strip_prefix(value.semantic()) == Some("0")
    }

    pub fn threads(&self) -> usize {
        self.values.len() / self.width
    }

    /// One component as a `scalar`. Threads wrap around, and missing components are 0, 0, 0, 1.
    pub fn read(&self, thread: usize, component: usize, scalar: Scalar) -> u64 {
        if component >= self.width || self.values.is_empty() {
            return from_number(scalar, if component == 3 { 1.0 } else { 0.0 });
        }
        let bits = self.values[thread % self.threads() * self.width + component];
        match scalar {
            Scalar::Bool => (bits != 0).into(),
            _ if scalar != self.scalar && scalar.is_float() && self.scalar.is_float() => {
                scalar.float_bits(self.scalar.float_value(bits))
            }
            _ => bits & scalar.mask(),
        }
    }

    pub fn number(&self, thread: usize, component: usize) -> f64 {
        f64::from_bits(self.read(thread, component, Scalar::F64))
    }
}

/// The bits of a number as a `scalar`.
pub fn from_number(scalar: Scalar, number: f64) -> u64 {
    if scalar.is_float() { scalar.float_bits(number) } else { number as u64 & scalar.mask() }
}

/// The column that feeds one row of an input. Vulkan goes by location first, and D3D by semantic.
pub fn find_column<'c>(columns: &'c [Column], interface: &Interface, row: u32, api: Api) -> Option<&'c Column> {
    let (semantic, location) = (semantic_key(interface, row), interface.location.map(|first| first.wrapping_add(row)));
    let by_semantic = columns.iter().find(|column| !semantic.is_empty() && column.semantic == semantic);
    let at_location = |column: &&Column| location.is_some() && column.location == location;
    match api {
        Api::Vulkan => columns.iter().find(at_location).or(by_semantic),
        Api::Direct3D => by_semantic.or_else(|| {
            columns.iter().filter(|column| semantic.is_empty() || column.semantic.is_empty()).find(at_location)
        }),
    }
}

/// An input or output, as its rows are matched. Vulkan packs all of a kind of distance into one array, so there each
/// scalar is a row, whose index is its place in that array.
pub fn element(module: &Module, id: GlobalId) -> Option<(Cow<'_, Interface>, Rows)> {
    let global = &module.globals[id];
    let interface = global.interface.as_ref()?;
    let rows = Rows::of(&module.types, global.ty, interface.rate);
    let is_distance = interface.is(SystemValue::ClipDistance) || interface.is(SystemValue::CullDistance);
    if !is_distance || interface.location.is_some() || module.target.api != Api::Vulkan {
        return Some((Cow::Borrowed(interface), rows));
    }
    let scalars_before = |other: &Global| {
        let own = other.interface.as_ref().filter(|_| other.space == global.space)?;
        let is_same_array = (&own.semantic, own.stream, own.location) == (&interface.semantic, interface.stream, None);
        let rows = Rows::of(&module.types, other.ty, own.rate);
        (is_same_array && own.index < interface.index).then_some(rows.count * rows.width)
    };
    let index = module.globals.values().filter_map(scalars_before).sum();
    Some((
        Cow::Owned(Interface { index, ..interface.clone() }),
        Rows { count: rows.count * rows.width, width: 1, ..rows },
    ))
}

pub fn input_globals(module: &Module) -> impl Iterator<Item = (GlobalId, Cow<'_, Interface>, Rows)> {
    let inputs = module.globals.iter().filter(|(_, global)| global.space == Space::Input);
    inputs.filter_map(|(id, _)| element(module, id).map(|(interface, rows)| (id, interface, rows)))
}
