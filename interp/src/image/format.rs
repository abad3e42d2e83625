//! Texel formats: between the bytes of an image and the four channels that a shader sees.

use half::f16;

/// Four channel values. Integers are sign- or zero-extended to 64 bits, so that truncating gives
/// any narrower type. `F64` channels hold `f64` bits, and all other floats hold `f32` bits.
pub type Texel = [u64; 4];

/// The bits of a half, rounded as Direct3D rounds a float that is stored or packed. Vulkan allows that too.
pub fn half_toward_zero(value: f64) -> u64 {
    let nearest = f16::from_f64(value);
    u64::from(nearest.to_bits()) - u64::from(value.is_finite() && nearest.to_f64().abs() > value.abs())
}

/// How one channel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    U8,
    U16,
    U32,
    U64,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Unorm8,
    Unorm16,
    Snorm8,
    Snorm16,
}

impl Component {
    pub fn byte_len(self) -> usize {
        use Component::*;
        match self {
            U8 | Unorm8 | Snorm8 => 1,
            U16 | I16 | F16 | Unorm16 | Snorm16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    /// Whether a [`Texel`] holds this component as `f32` bits. Only these are filtered.
    pub fn reads_as_f32(self) -> bool {
        use Component::*;
        matches!(self, F16 | F32 | Unorm8 | Unorm16 | Snorm8 | Snorm16)
    }

    /// The channel value stored in `bytes`, which has this component's length.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> u64 {
        use Component::*;
        let raw = match *bytes {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes.iter().rev().fold(0, |raw, &byte| raw << 8 | u64::from(byte)),
        };
        let float = |value: f32| u64::from(value.to_bits());
        match self {
            U8 | U16 | U32 | U64 | I64 | F32 | F64 => raw,
            I16 => raw as i16 as u64,
            I32 => raw as i32 as u64,
            F16 => float(f16::from_bits(raw as u16).to_f32()),
            Unorm8 => float(raw as f32 / 255.0),
            Unorm16 => float(raw as f32 / 65535.0),
            Snorm8 => float((f32::from(raw as i8) / 127.0).max(-1.0)),
            Snorm16 => float((f32::from(raw as i16) / 32767.0).max(-1.0)),
        }
    }

    /// Stores a channel value into `bytes`. Narrow integers and normalised floats saturate; only
    /// the low 32 bits of a value bound for a narrow integer count.
    pub fn encode(self, value: u64, bytes: &mut [u8]) {
        use Component::*;
        let float = f32::from_bits(value as u32);
        let normalised = |low: f32, scale: f32| (float.clamp(low, 1.0) * scale).round() as i64 as u64;
        let raw = match self {
            U32 | U64 | I32 | I64 | F32 | F64 => value,
            U8 => (value as u32).min(u8::MAX.into()).into(),
            U16 => (value as u32).min(u16::MAX.into()).into(),
            I16 => (value as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u64,
            F16 => half_toward_zero(float.into()),
            Unorm8 => normalised(0.0, 255.0),
            Unorm16 => normalised(0.0, 65535.0),
            Snorm8 => normalised(-1.0, 127.0),
            Snorm16 => normalised(-1.0, 32767.0),
        };
        bytes.copy_from_slice(&raw.to_le_bytes()[..bytes.len()]);
    }

    /// For a normalised format, its least value and the steps from zero to one.
    pub fn normalised(self) -> Option<(f64, f64)> {
        match self {
            Self::Unorm8 => Some((0.0, 255.0)),
            Self::Unorm16 => Some((0.0, 65535.0)),
            Self::Snorm8 => Some((-1.0, 127.0)),
            Self::Snorm16 => Some((-1.0, 32767.0)),
            _ => None,
        }
    }

    fn one(self) -> u64 {
        match self {
            Component::F64 => 1f64.to_bits(),
            _ if self.reads_as_f32() => 1f32.to_bits().into(),
            _ => 1,
        }
    }
}

/// One to four channels of one component type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TexelFormat {
    pub component: Component,
    pub channels: u8,
}

impl TexelFormat {
    pub fn byte_len(self) -> usize {
        self.component.byte_len() * usize::from(self.channels)
    }

    /// What all-zero bytes decode to: zeros, with an alpha of one if the format has none.
    pub fn zero(self) -> Texel {
        [0, 0, 0, if self.channels < 4 { self.component.one() } else { 0 }]
    }

    /// The texel at the start of `bytes`.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> Texel {
        // The commonest gets a copy that is compiled for it.
        match self.component {
            Component::F32 => Self { component: Component::F32, ..self }.channels(bytes),
            _ => self.channels(bytes),
        }
    }

    #[inline(always)]
    fn channels(self, bytes: &[u8]) -> Texel {
        let mut texel = self.zero();
        let stored = bytes.chunks_exact(self.component.byte_len()).take(self.channels.into());
        for (channel, bytes) in texel.iter_mut().zip(stored) {
            *channel = self.component.decode(bytes);
        }
        texel
    }

    /// Stores the channels that the format has at the start of `bytes`.
    pub fn encode(self, texel: Texel, bytes: &mut [u8]) {
        let stored = bytes.chunks_exact_mut(self.component.byte_len()).take(self.channels.into());
        for (channel, bytes) in texel.into_iter().zip(stored) {
            self.component.encode(channel, bytes);
        }
    }
}
