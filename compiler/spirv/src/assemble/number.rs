//! Literal numbers, whose spelling depends on their type.

use wavecheck_ir::Scalar;

/// The bits of a decimal or hexadecimal integer that fits in `width` bits, signed or not.
pub(super) fn integer(word: &str, width: u32) -> Option<u64> {
    let (negative, digits) = word.strip_prefix('-').map_or((false, word), |digits| (true, digits));
    let magnitude = hexadecimal(digits).map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?;
    let value = if negative { -i128::from(magnitude) } else { magnitude.into() };
    (-(1 << (width - 1))..1 << width).contains(&value).then_some(value as u64)
}

fn hexadecimal(word: &str) -> Option<&str> {
    word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"))
}

/// The bits of a decimal or hexadecimal float. Infinities and NaNs are written with the exponent just past the largest.
pub(super) fn float(word: &str, scalar: Scalar) -> Option<u64> {
    let (sign, digits) = word.strip_prefix('-').map_or((0, word), |digits| (1 << (scalar.bits() - 1), digits));
    let Some(hex) = hexadecimal(digits) else {
        return match scalar {
            Scalar::F32 => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
            _ => word.parse().ok().map(|value| scalar.float_bits(value)),
        };
    };
    let (mantissa, exponent) = hex.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let significand = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?);
    let places = 4 * i32::from(u8::try_from(fraction.len()).ok()?);
    let (stored, past_largest) = match scalar {
        Scalar::F16 => (10, 16),
        Scalar::F32 => (23, 128),
        _ => (52, 1024),
    };
    if exponent == past_largest && whole == "1" {
        let payload = (u128::from(significand) << stored).checked_shr(places as u32)? as u64 & ((1 << stored) - 1);
        return Some(sign | scalar.float_bits(f64::INFINITY) | payload);
    }
    // In two steps, since the power alone may be out of range where the product is not.
    let scale = exponent - places;
    Some(sign | scalar.float_bits(significand as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2)))
}
