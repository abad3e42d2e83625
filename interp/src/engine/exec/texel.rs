//! Between the channels of a texel and the values of a shader, with what is known of them.

use wavecheck_ir::Scalar;

use crate::engine::Latitude;
use crate::engine::arith::bound::GREATEST_HALF;
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::image::{Component, half_toward_zero};

/// The type whose bits a channel of this format has in a [`crate::image::Texel`].
pub(super) fn channel_type(component: Component) -> Scalar {
    match component {
        Component::F64 => Scalar::F64,
        _ if component.reads_as_f32() => Scalar::F32,
        _ => Scalar::I64,
    }
}

/// Converts between float widths. Anything else keeps its bits.
pub(super) fn resized(cell: Cell, from: Scalar, to: Scalar) -> Cell {
    if from == to || !from.is_float() || !to.is_float() {
        return Cell { bits: cell.bits & to.mask(), ..cell };
    }
    let (value, bits) = (from.float_value(cell.bits), to.float_bits(from.float_value(cell.bits)));
    let rounds = to.bits() < from.bits() && (cell.shadow.error > 0.0 || to.float_value(bits) != value);
    let rounding = if rounds { (to.float_value(bits + 1) - to.float_value(bits)).abs() as f32 } else { 0.0 };
    let tags =
        (cell.shadow.tags - Tags::WIDTH) | Tags::width(to.bytes()) | Tags::NOT_FINITE.when(!rounding.is_finite());
    Cell {
        bits,
        shadow: Shadow {
            tags,
            error: if rounding.is_finite() { cell.shadow.error + rounding } else { 0.0 },
            ..cell.shadow
        },
    }
}

pub(super) fn encoded(value: Cell, scalar: Scalar, component: Component, latitude: Latitude) -> Cell {
    if component == Component::F16 && scalar.is_float() {
        let (number, mut nearest) = (scalar.float_value(value.bits), resized(value, scalar, Scalar::F16));
        nearest.shadow.tags |= Tags::NOT_FINITE.when(number.abs() > GREATEST_HALF.into());
        return Cell { bits: half_toward_zero(number), ..nearest };
    }
    let is_signed = matches!(component, Component::I16 | Component::I32 | Component::I64) && scalar.is_int();
    let channel =
        if is_signed { scalar.signed(value.bits) as u64 } else { resized(value, scalar, channel_type(component)).bits };
    let mut bytes = [0; 8];
    component.encode(channel, &mut bytes[..component.byte_len()]);
    let bits = u64::from_le_bytes(bytes);
    match component.normalised().filter(|_| scalar.is_float() && !value.shadow.tags.is_tainted()) {
        Some((least, steps)) => {
            let (number, error) = (scalar.float_value(value.bits), f64::from(value.shadow.error));
            let at = |number: f64| number.clamp(least, 1.0) * steps;
            // Vulkan may round to either neighbour.
            let is_open = latitude.contains(Latitude::DEVICE) && (error > 0.0 || at(number).fract() != 0.0)
                || at(number - error).round() != at(number + error).round();
            let error = if is_open { (error * steps) as f32 + f32::EPSILON } else { 0.0 };
            let magnitude = if least < 0.0 { 2.0 * (steps as f32 + 1.0) } else { 0.0 };
            Cell { bits, shadow: Shadow { tags: Tags::STEPS, error, magnitude } }
        }
        None => Cell::tagged(bits, value.shadow.as_bits()),
    }
}
