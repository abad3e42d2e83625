//! The `Format` of a buffer: how its numbers are spelled and stored.

use half::f16;
use strum::{EnumString, IntoStaticStr, VariantNames};

use wavecheck_interp::image::Component;

/// `Float16` and the normalised formats are spelled by their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum DataFormat {
    Hex8,
    Hex16,
    Hex32,
    Hex64,
    UInt16,
    UInt32,
    UInt64,
    Int16,
    Int32,
    Int64,
    Float16,
    Float32,
    Float64,
    Depth32,
    Bool,
    UNorm8,
    UNorm16,
    SNorm8,
    SNorm16,
}

/// How many digits of a float to print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Digits {
    /// C's `%g`, as the offload-test-suite prints.
    Six,
    /// Enough to read the same bits back.
    Exact,
}

impl DataFormat {
    pub fn component(self) -> Component {
        use DataFormat::*;
        match self {
            Hex8 => Component::U8,
            Hex16 | UInt16 => Component::U16,
            Hex32 | UInt32 | Bool => Component::U32,
            Hex64 | UInt64 => Component::U64,
            Int16 => Component::I16,
            Int32 => Component::I32,
            Int64 => Component::I64,
            Float16 => Component::F16,
            Float32 | Depth32 => Component::F32,
            Float64 => Component::F64,
            UNorm8 => Component::Unorm8,
            UNorm16 => Component::Unorm16,
            SNorm8 => Component::Snorm8,
            SNorm16 => Component::Snorm16,
        }
    }

    pub fn byte_len(self) -> usize {
        self.component().byte_len()
    }

    /// The bits of each whole number in `bytes`.
    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let little_endian = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks_exact(self.byte_len()).map(little_endian)
    }

    /// Appends one number to `bytes`.
    pub fn push(self, bits: u64, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&bits.to_le_bytes()[..self.byte_len()]);
    }

    /// The value of a number, if this is a floating-point format.
    pub(super) fn float(self, bits: u64) -> Option<f64> {
        match self.component() {
            Component::F16 => Some(f16::from_bits(bits as u16).into()),
            Component::F32 => Some(f32::from_bits(bits as u32).into()),
            Component::F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub(super) fn parse(self, text: &str) -> Option<u64> {
        let width = 8 * self.byte_len() as u32;
        let (negative, digits) = match text.strip_prefix('-') {
            Some(digits) => (true, digits),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (sign, all) = (1 << (width - 1), u64::MAX >> (64 - width));
        match self.component() {
            _ if self == DataFormat::Bool && text.eq_ignore_ascii_case("true") => Some(1),
            _ if self == DataFormat::Bool && text.eq_ignore_ascii_case("false") => Some(0),
            Component::F32 | Component::F64 => {
                Some(self.parse_magnitude(&digits.to_ascii_lowercase())? | if negative { sign } else { 0 })
            }
            Component::I16 | Component::I32 | Component::I64 => {
                let magnitude = parse_unsigned(digits).filter(|&n| n < sign + u64::from(negative))?;
                Some(if negative { magnitude.wrapping_neg() & all } else { magnitude })
            }
            _ => parse_unsigned(digits).filter(|&n| n <= all && !negative),
        }
    }

    /// What C's `strtod` reads, less the sign. `nan(N)` gives the whole mantissa.
    fn parse_magnitude(self, text: &str) -> Option<u64> {
        let narrow = |value: f64| {
            if self.byte_len() == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
        };
        if let Some(payload) = text.strip_prefix("nan(").and_then(|rest| rest.strip_suffix(')')) {
            let mantissa = parse_unsigned(payload).filter(|n| (1..=self.mantissa_mask()).contains(n))?;
            return Some(narrow(f64::INFINITY) | mantissa);
        }
        match text.strip_prefix("0x") {
            Some(hex) => parse_hex_float(hex).map(narrow),
            None if text.starts_with(['+', '-']) => None,
            None if self.byte_len() == 4 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            None => text.parse().ok().map(f64::to_bits),
        }
    }

    fn mantissa_mask(self) -> u64 {
        (1 << if self.byte_len() == 4 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }) - 1
    }

    pub(super) fn spell(self, bits: u64, digits: Digits) -> String {
        use DataFormat::*;
        match self {
            UInt16 | UInt32 | UInt64 | Bool => bits.to_string(),
            Int16 => (bits as i16).to_string(),
            Int32 => (bits as i32).to_string(),
            Int64 => (bits as i64).to_string(),
            Float32 | Depth32 | Float64 => self.spell_float(bits, digits),
            Hex8 | Hex16 | Hex32 | Hex64 | Float16 | UNorm8 | UNorm16 | SNorm8 | SNorm16 => {
                format!("{bits:#X}")
            }
        }
    }

    fn spell_float(self, bits: u64, digits: Digits) -> String {
        let value = self.float(bits).unwrap_or_default();
        let mantissa = bits & self.mantissa_mask();
        let sign = if bits >> (8 * self.byte_len() - 1) == 1 { "-" } else { "" };
        match digits {
            Digits::Exact if value.is_nan() && mantissa != self.mantissa_mask() / 2 + 1 => {
                format!("{sign}nan({mantissa:#x})")
            }
            _ if value.is_nan() => format!("{sign}nan"),
            Digits::Six => six_digits(value),
            Digits::Exact if self.byte_len() == 4 => format!("{:?}", value as f32),
            Digits::Exact => format!("{value:?}"),
        }
    }
}

/// An integer in any of C's bases.
fn parse_unsigned(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    u64::from_str_radix(digits, radix).ok()
}

/// The part of a hexadecimal float after `0x`. C makes the point and the exponent optional.
fn parse_hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::try_from(fraction.len()).ok()?;
    // In two steps, because the whole power of two may be out of range when the result is not.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// C's `%g`.
fn six_digits(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..6).contains(&exponent) {
        return scientific.parse().unwrap_or(value).to_string();
    }
    format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}
