//! Where the scalars of a type lie in a buffer, under each set of packing rules.

use wavecheck_ir::{Layout, LayoutData, Shape as ResourceShape};

use super::Lowerer;
use super::bindings::Slots;
use crate::Options;
use crate::hir::BlockId;
use crate::types::{Field, ObjectKind, Qualified, Role, Scalar, Shape, Type};

/// The bytes in a row of a constant buffer.
const ROW: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rules {
    /// As in C: structured and raw buffers, and Vulkan's scalar layout.
    Natural,
    /// A Direct3D constant buffer.
    Rows,
    /// GLSL's std140 (`wide`) or std430.
    Standard { wide: bool, members: Members },
}

/// Where the members of a struct go under GLSL's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Members {
    Strict,
    /// A vector is aligned only so as not to straddle a row.
    Relaxed,
    /// Relaxed, and into the end of an array or matrix too; but the struct takes the room that it strictly would.
    Glslang,
}

impl Rules {
    fn new(is_constant_buffer: bool, options: &Options) -> Rules {
        if !options.spirv || options.has("fvk-use-dx-layout") {
            if is_constant_buffer { Rules::Rows } else { Rules::Natural }
        } else if options.has("fvk-use-scalar-layout") {
            Rules::Natural
        } else {
            let members = match () {
                () if options.has("fvk-use-glslang-layout") => Members::Glslang,
                () if options.has("fvk-use-gl-layout") => Members::Strict,
                () => Members::Relaxed,
            };
            Rules::Standard { wide: is_constant_buffer, members }
        }
    }

    pub fn of_block(is_texture_buffer: bool, options: &Options) -> Rules {
        match Rules::new(true, options) {
            Rules::Standard { members, .. } if is_texture_buffer => Rules::Standard { wide: false, members },
            rules => rules,
        }
    }

    pub fn of(kind: ObjectKind, options: &Options) -> Rules {
        match kind.shape {
            ResourceShape::Constant => Rules::of_block(kind.role == Role::TextureBuffer, options),
            _ => Rules::new(false, options),
        }
    }

    /// Push constants, shader records and addressed memory are packed as a structured buffer is in Vulkan.
    pub fn of_vulkan_memory(options: &Options) -> Rules {
        match options.spirv {
            true => Rules::new(false, options),
            false => Rules::Standard { wide: false, members: Members::Relaxed },
        }
    }

    /// The rules by which glslang sizes a struct, if these are its rules.
    fn strict_twin(self) -> Option<Rules> {
        let Rules::Standard { wide, members: Members::Glslang } = self else { return None };
        Some(Rules::Standard { wide, members: Members::Strict })
    }

    fn pads_to_rows(self) -> bool {
        matches!(self, Rules::Rows | Rules::Standard { wide: true, .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub layout: Layout,
    pub size: u32,
    alignment: u32,
    /// The size of a component, for a scalar or vector, which may lie anywhere within a row.
    component: Option<u32>,
}

impl Placed {
    /// The distance between elements of a structured buffer.
    pub fn stride(self) -> u32 {
        self.size.next_multiple_of(self.alignment)
    }
}

/// A member of a struct or constant buffer.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub ty: Qualified,
    /// Its offset, if that is given.
    pub offset: Option<u32>,
    pub is_base: bool,
}

impl Lowerer<'_, '_> {
    pub(super) fn layout(&mut self, ty: Qualified, rules: Rules) -> Placed {
        let key = (ty.ty, ty.is_row_major(), rules);
        if let Some(&placed) = self.unit.layouts.get(&key) {
            return placed;
        }
        let types = &self.program.types;
        let placed = match (ty.ty.numeric(), types.as_array(ty.ty)) {
            (Some((scalar, Shape::Matrix(rows, columns))), _) => {
                self.matrix_layout(scalar, [rows, columns], ty.is_row_major(), rules)
            }
            (Some((scalar, shape)), _) => self.vector_layout(scalar, shape.count(), rules),
            (_, Some(array)) => {
                let element = self.layout(ty.with_type(array.element), rules);
                let (stride, size, alignment) = repeat(element, array.len, rules);
                let layout =
                    self.b.types.layout(LayoutData::Array { element: element.layout, len: array.len.max(1), stride });
                Placed { layout, size, alignment, component: None }
            }
            // An object takes no room, like a struct with no fields.
            _ => {
                let members = self.stored_members(ty.ty, rules);
                let own = self.struct_layout(&members, None, rules, false);
                rules.strict_twin().map_or(own, |strict| Placed { layout: own.layout, ..self.layout(ty, strict) })
            }
        };
        *self.unit.layouts.entry(key).or_insert(placed)
    }

    fn stored_members(&self, ty: Type, rules: Rules) -> Vec<Member> {
        let fields = self.program.types.fields(ty).iter().filter(|field| field.starts_member());
        let is_vulkan = self.unit.options.spirv || rules != Rules::Rows && rules != Rules::Natural;
        let offset = |pos| self.program.vulkan.get(&pos).and_then(|vulkan| vulkan.offset).filter(|_| is_vulkan);
        let member = |field: &Field| Member {
            ty: field.ty.with_type(field.stored_type()),
            offset: offset(field.pos),
            is_base: field.is_base(),
        };
        fields.map(member).collect()
    }

    /// For a raw buffer's `Load<T>` and `Store<T>`. In DXC's SPIR-V, the members of a struct start where they would in a
    /// structured buffer, though their own elements have no gaps.
    pub(super) fn raw_layout(&mut self, ty: Qualified) -> Placed {
        let (options, types) = (self.unit.options, &self.program.types);
        let rules = if options.has("fvk-use-dx-raw-layout") { Rules::Natural } else { Rules::new(false, options) };
        if rules == Rules::Natural || !matches!(types.innermost(ty.ty), Type::Struct(_)) {
            return self.layout(ty, Rules::Natural);
        }
        let structured = self.layout(ty, rules);
        // Empty structs can nest in each other without limit.
        if structured.size == 0 {
            return structured;
        }
        let data = match (self.b.types.layout_data(structured.layout).clone(), types.as_array(ty.ty)) {
            (LayoutData::Array { len, stride, .. }, Some(array)) => {
                LayoutData::Array { element: self.raw_layout(ty.with_type(array.element)).layout, len, stride }
            }
            (LayoutData::Struct(places), _) => {
                let members = places.iter().zip(self.stored_members(ty.ty, rules));
                let raw = |(place, member): (&(u32, _), Member)| {
                    (place.0, self.raw_layout(ty.with_type(member.ty.ty)).layout)
                };
                LayoutData::Struct(members.map(raw).collect())
            }
            (data, _) => data,
        };
        Placed { layout: self.b.types.layout(data), ..structured }
    }

    fn vector_layout(&mut self, scalar: Scalar, width: u16, rules: Rules) -> Placed {
        let bytes = scalar.stored().bytes();
        let slots =
            if matches!(rules, Rules::Standard { .. }) { u32::from(width).next_power_of_two().min(4) } else { 1 };
        let layout = self.b.types.packed(scalar.stored(), width);
        Placed { layout, size: bytes * u32::from(width), alignment: bytes * slots, component: Some(bytes) }
    }

    fn matrix_layout(&mut self, scalar: Scalar, [rows, columns]: [u8; 2], row_major: bool, rules: Rules) -> Placed {
        // SPIR-V has no matrix of one row or column, so DXC makes that a vector.
        let is_vector = matches!(rules, Rules::Standard { .. }) && (rows == 1 || columns == 1);
        let row_major = if is_vector { rows == 1 } else { row_major };
        let (count, width) = if row_major { (rows, columns) } else { (columns, rows) };
        let (stored, bytes) = (self.vector_layout(scalar, width.into(), rules), scalar.stored().bytes());
        // In a constant buffer DXC counts four bytes for each 16-bit component, though it packs them closer.
        let stored =
            if self.packs_as_dxil(rules) { Placed { size: bytes.max(4) * u32::from(width), ..stored } } else { stored };
        let (stride, size, alignment) = repeat(stored, count.into(), rules);
        let (across, down) = if row_major { (bytes, stride) } else { (stride, bytes) };
        let row =
            self.b.types.layout(LayoutData::Num { scalar: scalar.stored(), width: columns.into(), stride: across });
        let layout = self.b.types.layout(LayoutData::Array { element: row, len: rows.into(), stride: down });
        if count == 1 { Placed { layout, ..stored } } else { Placed { layout, size, alignment, component: None } }
    }

    /// In a constant buffer, the members with no given offset come after all those that have one. In SPIR-V that holds
    /// only of `$Globals`.
    pub(super) fn block_layout(&mut self, id: BlockId, members: &[Member], rules: Rules) -> Placed {
        let rules = rules.strict_twin().filter(|_| Slots::of_block(id) == 0).unwrap_or(rules);
        let ends =
            members.iter().filter_map(|member| Some(member.offset?.saturating_add(self.layout(member.ty, rules).size)));
        let start = ends.max().filter(|_| !self.unit.options.spirv || Slots::of_block(id) == 0);
        self.struct_layout(members, start.map(|start| start.min(MAX_BYTES)), rules, true)
    }

    /// Whether this is a constant buffer in DXIL, where DXC's own habits count.
    fn packs_as_dxil(&self, rules: Rules) -> bool {
        rules == Rules::Rows && !self.unit.options.spirv
    }

    /// With a `start`, members with no given offset are packed from there, and the others do not move them.
    fn struct_layout(&mut self, members: &[Member], start: Option<u32>, rules: Rules, is_block: bool) -> Placed {
        let (mut end, mut size, mut alignment, mut offsets) =
            (start.unwrap_or(0), 0, 1, Vec::with_capacity(members.len()));
        let mut was_min_precision = false;
        for &Member { ty, offset: given, is_base } in members {
            let mut member = self.layout(ty, rules);
            let is_numeric = self.program.types.innermost(ty.ty).numeric().is_some();
            if rules == (Rules::Standard { wide: true, members: Members::Glslang }) && is_numeric {
                member.size = member.size.min(self.layout(ty, Rules::Rows).size);
            }
            let starts_row = match ty.ty {
                _ if !self.packs_as_dxil(rules) || given.is_some() => false,
                // In a struct, even one of these that takes no room does.
                Type::Struct(_) | Type::Array(_) if !is_block => !is_base,
                // Among a block's own members, a change to or from minimum precision does. A struct has full precision.
                Type::Struct(_) | Type::Num(..) | Type::Enum(..) | Type::Pointer(_) if is_block && member.size > 0 => {
                    let is_min_precision = ty.ty.scalar().is_some_and(Scalar::is_min_precision);
                    std::mem::replace(&mut was_min_precision, is_min_precision) != is_min_precision
                }
                _ => false,
            };
            if starts_row {
                end = end.next_multiple_of(ROW);
            }
            let offset = given.unwrap_or_else(|| next_offset(end, member, rules));
            offsets.push((offset, member.layout));
            let member_end = offset.saturating_add(member.size).min(MAX_BYTES);
            end = if start.and(given).is_some() { end } else { member_end };
            (size, alignment) = (size.max(member_end), alignment.max(member.alignment));
        }
        alignment = if rules.pads_to_rows() { alignment.max(ROW) } else { alignment };
        size = if rules == Rules::Rows { size } else { size.next_multiple_of(alignment) };
        Placed { layout: self.b.types.layout(LayoutData::Struct(offsets.into())), size, alignment, component: None }
    }
}

/// No layout is larger, so that sizes can be rounded up without overflow. Only a given offset can get near.
const MAX_BYTES: u32 = 1 << 30;

/// The stride, size and alignment of `count` elements.
fn repeat(element: Placed, count: u32, rules: Rules) -> (u32, u32, u32) {
    let alignment = if rules.pads_to_rows() { element.alignment.max(ROW) } else { element.alignment };
    let stride = element.size.next_multiple_of(alignment);
    let last = if rules == Rules::Rows { element.size } else { stride };
    (stride, stride.saturating_mul(count.saturating_sub(1)).saturating_add(last).min(MAX_BYTES), alignment)
}

fn next_offset(end: u32, member: Placed, rules: Rules) -> u32 {
    let is_relaxed =
        matches!(rules, Rules::Rows | Rules::Standard { members: Members::Relaxed | Members::Glslang, .. });
    match member.component {
        _ if member.size == 0 && rules == Rules::Rows => end,
        Some(component) if is_relaxed => {
            let offset = end.next_multiple_of(if component <= 4 { component } else { member.alignment });
            if offset % ROW + member.size > ROW { offset.next_multiple_of(ROW) } else { offset }
        }
        _ => end.next_multiple_of(member.alignment),
    }
}
