//! A finding's pictures as bytes, thinned to a size that suits a page.

use wavecheck_oracle::Picture;

use crate::finding::Image;

/// Pixels along the longer side.
const SIDE: usize = 64;

/// The two pictures on one scale of brightness, and their difference.
pub(super) fn images(pictures: &[Picture; 2]) -> ([Image; 2], Image) {
    let channels = pictures.iter().flat_map(|picture| &picture.pixels).flat_map(|pixel| &pixel[..3]);
    let mut sizes: Vec<f32> = channels.map(|channel| channel.abs()).filter(|size| size.is_finite()).collect();
    sizes.sort_by(f32::total_cmp);
    // A few outliers must not darken the rest.
    let white = sizes.get(sizes.len() * 9 / 10).map_or(1.0, |size| size.max(1.0));
    let [before, after] = pictures;
    let apart = |(old, new): (&[f32; 4], &[f32; 4])| {
        let gaps = old.iter().zip(new).filter(|(old, new)| old.to_bits() != new.to_bits());
        gaps.map(|(old, new)| (old - new).abs().min(white) / white).fold(0.0, f32::max)
    };
    let gaps: Vec<f32> = before.pixels.iter().zip(&after.pixels).map(apart).collect();
    let widest = gaps.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let glow = |&gap: &f32| if gap > 0.0 { [0.4 + 0.6 * gap / widest, 0.8 * gap / widest, 0.0, 1.0] } else { [0.0; 4] };
    let difference = Picture { width: before.width, pixels: gaps.iter().map(glow).collect() };
    (pictures.each_ref().map(|picture| image(picture, white)), image(&difference, 1.0))
}

/// Each pixel is the brightest of those that it stands for, so that a lone difference still shows.
fn image(picture: &Picture, white: f32) -> Image {
    let width = picture.width.max(1);
    let step = width.max(picture.pixels.len() / width).div_ceil(SIDE);
    let mut rgb = Vec::new();
    for rows in picture.pixels.chunks(width * step) {
        for left in (0..width).step_by(step) {
            let block = rows.chunks_exact(width).flat_map(|row| &row[left..width.min(left + step)]);
            let brightest = block.fold([0f32; 3], |most, pixel| [0, 1, 2].map(|at| most[at].max(pixel[at])));
            rgb.extend(brightest.map(|channel| (channel / white * 255.0).round() as u8));
        }
    }
    Image { width: width.div_ceil(step), rgb }
}
