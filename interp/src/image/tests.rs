use super::*;

const R32: TexelFormat = TexelFormat { component: Component::F32, channels: 1 };

/// An image whose texel number `n` holds `value(n)`.
fn image(shape: Shape, size: [u32; 3], layers: u32, mips: u32, value: fn(u32) -> f32) -> (ImageDesc, Vec<u8>) {
    let desc = ImageDesc { format: R32, shape, size, layers, mips, samples: 1 };
    (desc, (0..desc.byte_len() as u32 / 4).flat_map(|n| value(n).to_le_bytes()).collect())
}

fn at(coord: [f32; 3]) -> Lookup {
    Lookup { coord: coord.map(Approx::exact), ..Default::default() }
}

fn floats(sampled: Sampled) -> [f32; 4] {
    sampled.texel.map(|bits| f32::from_bits(bits as u32))
}

fn level(lod: f32) -> Lod {
    Lod::Level(Approx::exact(lod))
}

#[test]
fn components_convert_and_saturate() {
    let float = |value: f32| u64::from(value.to_bits());
    let cases: [(Component, u64, &[u8], u64); 6] = [
        (Component::I16, -40000i32 as u32 as u64, &[0x00, 0x80], -32768i64 as u64),
        (Component::U8, 300, &[0xff], 255),
        (Component::F16, float(1.5), &[0x00, 0x3e], float(1.5)),
        (Component::Unorm8, float(2.0), &[0xff], float(1.0)),
        (Component::Snorm8, float(-3.0), &[0x81], float(-1.0)),
        (Component::Unorm16, float(f32::NAN), &[0, 0], float(0.0)),
    ];
    for (component, value, stored, read) in cases {
        let mut bytes = vec![0xaa; component.byte_len()];
        component.encode(value, &mut bytes);
        assert_eq!((bytes.as_slice(), component.decode(&bytes)), (stored, read), "{component:?}");
    }
}

#[test]
fn loads_follow_the_layout_and_read_zero_outside() {
    let (desc, bytes) = image(Shape::D2, [4, 2, 1], 2, 3, |n| n as f32);
    let load = |coord, layer, mip| {
        let texel = Image { desc: &desc, bytes: &bytes }.load(TexelAddress { coord, layer, mip, sample: 0 });
        texel.map(|bits| f32::from_bits(bits as u32))
    };
    assert_eq!(load([3, 1, 0], 1, 0), [15.0, 0.0, 0.0, 1.0]);
    assert_eq!(load([1, 0, 0], 1, 1)[0], 19.0);
    assert_eq!(load([0, 0, 0], 1, 2)[0], 21.0);
    for (coord, layer, mip) in [([4, 0, 0], 0, 0), ([0, 1, 0], 0, 1), ([0; 3], 2, 0), ([0; 3], 0, 40)] {
        assert_eq!(load(coord, layer, mip), [0.0, 0.0, 0.0, 1.0]);
    }
    assert_eq!((desc.dimensions(1).size, desc.dimensions(3).size), ([2, 1, 1], [0; 3]));
}

#[test]
fn address_modes_fold_coordinates() {
    let (desc, bytes) = image(Shape::D1, [4, 1, 1], 1, 1, |n| n as f32 + 1.0);
    let image = Image { desc: &desc, bytes: &bytes };
    for (address, expected) in [
        (AddressMode::Clamp, [1.0, 4.0, 4.0]),
        (AddressMode::Repeat, [3.0, 2.0, 1.0]),
        (AddressMode::Mirror, [2.0, 3.0, 1.0]),
        (AddressMode::MirrorOnce, [2.0, 4.0, 4.0]),
        (AddressMode::Border, [0.0; 3]),
    ] {
        let sampler = SamplerDesc { address, ..Default::default() };
        let read = |u| floats(image.sample(&sampler, &at([u, 0.0, 0.0]), level(0.0), None))[0];
        assert_eq!([-0.375, 1.375, 2.125].map(read), expected, "{address:?}");
    }
}

#[test]
fn filters_gradients_and_gathers() {
    let (desc, bytes) = image(Shape::D2, [2, 2, 1], 1, 2, |n| n as f32 * 4.0);
    let image = Image { desc: &desc, bytes: &bytes };
    let sampler = SamplerDesc { mip_filter: Filter::Linear, compare: CompareOp::Less, ..Default::default() };
    let middle = at([0.5, 0.5, 0.0]);
    let read = |lookup: &Lookup, lod| floats(image.sample(&sampler, lookup, lod, None))[0];
    assert_eq!([0.0, 0.5, 9.0].map(|lod| read(&middle, level(lod))), [6.0, 11.0, 16.0]);

    let gradients = Gradients { ddx: [2.0, 0.0, 0.0].map(Approx::exact), ..Default::default() };
    assert_eq!(image.query_lod(&sampler, middle.coord, gradients), [1.0, 2.0].map(Approx::exact));
    assert_eq!(read(&middle, Lod::Gradients { gradients, bias: Approx::exact(-1.5) }), 11.0);

    assert_eq!(floats(image.gather(&sampler, &middle, 0)), [8.0, 12.0, 4.0, 0.0]);
    let compared = Lookup { reference: Some(Approx::exact(10.0)), ..middle };
    assert_eq!(floats(image.gather(&sampler, &compared, 0)), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(read(&compared, level(0.0)), 0.25);
}

#[test]
fn cubes_choose_faces_and_blend_across_edges() {
    let (desc, bytes) = image(Shape::Cube, [2, 2, 1], 6, 1, |n| (n / 4) as f32);
    let image = Image { desc: &desc, bytes: &bytes };
    let read = |direction| floats(image.sample(&Default::default(), &at(direction), level(0.0), None))[0];
    assert_eq!([[2.0, 0.1, 0.0], [0.0, -1.0, 0.2], [0.3, 0.0, -1.0]].map(read), [0.0, 3.0, 5.0]);
    assert!((read([1.0, 0.0, 1.0]) - 2.0).abs() < 1e-6);
}

#[test]
fn the_error_covers_every_operand_within_bounds() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut finite = 0;
    for _ in 0..3000 {
        let shapes = [(Shape::D2, [4, 4, 1], 2), (Shape::D3, [4, 2, 2], 1), (Shape::Cube, [4, 4, 1], 6)];
        let (shape, size, layers) = random.choice(shapes).unwrap();
        let (desc, bytes) = image(shape, size, layers, 3, |n| (n * 7 % 11) as f32 / 8.0);
        let image = Image { desc: &desc, bytes: &bytes };
        let [min_filter, mag_filter, mip_filter] =
            [(); 3].map(|()| if random.bool() { Filter::Linear } else { Filter::Nearest });
        let (address, compare) = (AddressMode::Repeat, CompareOp::Less);
        let sampler = SamplerDesc { min_filter, mag_filter, mip_filter, address, compare, ..Default::default() };
        let (compares, explicit) = (random.bool(), random.bool());
        let sample = |n: [Approx; 9]| {
            let reference = compares.then_some(n[4]);
            let lookup = Lookup { coord: [n[0], n[1], n[2]], layer: n[3], offset: [0; 3], reference };
            let gradients = Gradients { ddx: [n[6], n[7], n[8]], ..Default::default() };
            let lod = if explicit { Lod::Level(n[5]) } else { Lod::Gradients { gradients, bias: n[5] } };
            image.sample(&sampler, &lookup, lod, None)
        };
        let operands = [(); 9].map(|()| Approx { value: random.f32() * 2.0 - 0.7, error: random.f32() / 50.0 });
        let centre = sample(operands);
        let moved = sample(operands.map(|n| Approx::exact(n.value + n.error * (random.f32() - 0.5) * 1.99)));
        assert_eq!(moved.error, [0.0; 4]);
        assert!((floats(moved)[0] - floats(centre)[0]).abs() <= centre.error[0], "{operands:?}");
        finite += usize::from(centre.error[0].is_finite());
    }
    assert!(finite > 2700, "only {finite} samples had a bound");
}

#[test]
fn a_normalised_depth_clamps_the_reference() {
    let sampler = SamplerDesc { compare: CompareOp::LessEqual, ..Default::default() };
    let lookup = Lookup { reference: Some(Approx::exact(1.5)), ..at([0.5, 0.5, 0.0]) };
    for (component, bytes, passes) in
        [(Component::Unorm16, &[0xff; 2][..], 1.0), (Component::F32, &1f32.to_le_bytes(), 0.0)]
    {
        let desc =
            ImageDesc { format: TexelFormat { component, channels: 1 }, ..image(Shape::D2, [1; 3], 1, 1, |_| 0.0).0 };
        assert_eq!(floats(Image { desc: &desc, bytes }.sample(&sampler, &lookup, level(0.0), None))[0], passes);
    }
}
