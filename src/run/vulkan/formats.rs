//! Which of Vulkan's formats stands for an image's texels.

use ash::vk;
use wavecheck_interp::image::{Component, TexelFormat};
use wavecheck_spirv::DeclaredImage;

use super::Failure;

/// The integers whose bits a shader sees the same whichever sign they have: unsigned, then signed.
const TWINS: [[Component; 2]; 2] = [[Component::U32, Component::I32], [Component::U64, Component::I64]];

/// Vulkan's formats of one and of two channels, and what follows the channels in SPIR-V's name for them.
fn row(component: Component) -> (vk::Format, vk::Format, &'static str) {
    use vk::Format as F;
    match component {
        Component::U8 => (F::R8_UINT, F::R8G8_UINT, "8ui"),
        Component::Unorm8 => (F::R8_UNORM, F::R8G8_UNORM, "8"),
        Component::Snorm8 => (F::R8_SNORM, F::R8G8_SNORM, "8Snorm"),
        Component::U16 => (F::R16_UINT, F::R16G16_UINT, "16ui"),
        Component::I16 => (F::R16_SINT, F::R16G16_SINT, "16i"),
        Component::F16 => (F::R16_SFLOAT, F::R16G16_SFLOAT, "16f"),
        Component::Unorm16 => (F::R16_UNORM, F::R16G16_UNORM, "16"),
        Component::Snorm16 => (F::R16_SNORM, F::R16G16_SNORM, "16Snorm"),
        Component::U32 => (F::R32_UINT, F::R32G32_UINT, "32ui"),
        Component::I32 => (F::R32_SINT, F::R32G32_SINT, "32i"),
        Component::F32 => (F::R32_SFLOAT, F::R32G32_SFLOAT, "32f"),
        Component::U64 => (F::R64_UINT, F::R64G64_UINT, "64ui"),
        Component::I64 => (F::R64_SINT, F::R64G64_SINT, "64i"),
        Component::F64 => (F::R64_SFLOAT, F::R64G64_SFLOAT, "64f"),
    }
}

/// Vulkan numbers the formats of one component type at even steps, from one channel to four.
pub(super) fn format(texel: TexelFormat) -> vk::Format {
    let (one, two, _) = row(texel.component);
    // The 8-bit formats have B8G8R8 between three channels and four.
    let steps = i32::from(texel.channels) - 1 + i32::from(texel.channels == 4 && texel.component.byte_len() == 1);
    vk::Format::from_raw(one.as_raw() + steps * (two.as_raw() - one.as_raw()))
}

/// The texels to give the device: four channels in place of three, which few devices have, and of the sign that the
/// shader declares. Vulkan defines nothing for an image of another kind or format than the declared one.
pub(super) fn for_shader(texel: TexelFormat, declared: Option<&DeclaredImage>) -> Result<TexelFormat, Failure> {
    let channels = if texel.channels == 3 { 4 } else { texel.channels };
    let Some(declared) = declared else { return Ok(TexelFormat { channels, ..texel }) };
    let twins = TWINS.iter().find(|twins| twins.contains(&texel.component));
    let component = twins.zip(declared.is_signed).map_or(texel.component, |(twins, signed)| twins[usize::from(signed)]);
    let suffix = row(component).2;
    let is_signed = suffix.ends_with('i').then(|| !suffix.ends_with("ui"));
    let name = format!("{}{suffix}", &"Rgba"[..usize::from(channels).min(4)]);
    let wanted = match (&declared.format, declared.is_signed) {
        (Some(format), _) if *format != name => format,
        (_, own) if own == is_signed => return Ok(TexelFormat { component, channels }),
        (_, None) => "floats",
        (_, Some(true)) => "signed integers",
        (_, Some(false)) => "unsigned integers",
    };
    Err(Failure::Unsupported(format!("{:?} for an image that is declared to hold {wanted}", format(texel))))
}

/// Texels of three channels, each with the fourth that a shader would read.
pub(super) fn widen(bytes: &[u8], component: Component) -> Vec<u8> {
    let one: u64 = match component {
        Component::Unorm8 => 0xff,
        Component::Snorm8 => 0x7f,
        Component::Unorm16 => 0xffff,
        Component::Snorm16 => 0x7fff,
        Component::F16 => 0x3c00,
        Component::F32 => 1f32.to_bits().into(),
        Component::F64 => 1f64.to_bits(),
        Component::U8 | Component::U16 | Component::I16 | Component::U32 | Component::I32 => 1,
        Component::U64 | Component::I64 => 1,
    };
    let size = component.byte_len();
    let fourth = &one.to_le_bytes()[..size];
    bytes.chunks_exact(3 * size).flat_map(|texel| texel.iter().chain(fourth)).copied().collect()
}

/// Copies the first three channels of each texel back.
pub(super) fn narrow(wide: &[u8], component: Component, bytes: &mut [u8]) {
    let size = component.byte_len();
    for (texel, from) in bytes.chunks_exact_mut(3 * size).zip(wide.chunks_exact(4 * size)) {
        texel.copy_from_slice(&from[..3 * size]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_found_by_their_numbers() {
        for (component, channels, expected) in [
            (Component::Unorm8, 4, vk::Format::R8G8B8A8_UNORM),
            (Component::U8, 3, vk::Format::R8G8B8_UINT),
            (Component::F16, 4, vk::Format::R16G16B16A16_SFLOAT),
            (Component::I32, 3, vk::Format::R32G32B32_SINT),
            (Component::U64, 1, vk::Format::R64_UINT),
        ] {
            assert_eq!(format(TexelFormat { component, channels }), expected);
        }
    }

    #[test]
    fn an_image_gets_the_declared_sign_and_a_fourth_channel() {
        let given = |component, channels, is_signed, format: Option<&str>| {
            let declared = DeclaredImage { set: 0, binding: 0, is_signed, format: format.map(String::from) };
            for_shader(TexelFormat { component, channels }, Some(&declared)).ok().map(super::format)
        };
        assert_eq!(given(Component::I32, 1, Some(false), Some("R32ui")), Some(vk::Format::R32_UINT));
        assert_eq!(given(Component::F32, 3, None, Some("Rgba32f")), Some(vk::Format::R32G32B32A32_SFLOAT));
        assert_eq!(given(Component::I16, 1, Some(false), None), None);
        assert_eq!(given(Component::F32, 2, None, Some("R32f")), None);

        let wide = widen(&[1, 2, 3, 4, 5, 6], Component::Unorm8);
        assert_eq!(wide, [1, 2, 3, 255, 4, 5, 6, 255]);
        let mut back = [0; 6];
        narrow(&wide, Component::Unorm8, &mut back);
        assert_eq!(back, [1, 2, 3, 4, 5, 6]);
    }
}
