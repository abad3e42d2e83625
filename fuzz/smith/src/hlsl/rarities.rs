//! Uses of the resources that few shaders have. Each needs code of its own in a compiler, and many set a shader flag.
//!
//! Threads share what these write, so a store has the same bits in all of them and an atomic commutes.

use super::operators::fill;
use super::target::Stage;
use super::types::UINT;
use super::value::Expr;
use super::{Effects, Generator};
use crate::Features;

pub(super) struct Rarity {
    model: u32,
    stage: Option<Stage>,
    /// The resource, if it is not from the heap. One whose type starts with `R` is writable.
    pub declaration: Option<&'static str>,
    /// Statements in which `$u` is any `uint`. They leave one in `found`, or else have a side effect.
    code: &'static str,
}

const fn declared(model: u32, declaration: &'static str, code: &'static str) -> Rarity {
    Rarity { model, stage: None, declaration: Some(declaration), code }
}

const fn from_heap(code: &'static str) -> Rarity {
    Rarity { model: 6, stage: None, declaration: None, code }
}

#[rustfmt::skip]
const RARITIES: &[Rarity] = &[
    declared(0, "Texture1D<uint> Rare", "uint found = Rare.Load(int2($u & 3u, 0));"),
    declared(0, "Texture3D<uint2> Rare", "uint found = Rare[uint3($u & 1u, 1u, $u & 1u)].y;"),
    declared(0, "Texture2DArray<uint> Rare", "uint found = Rare.Load(int4($u & 3u, 1, $u & 1u, 0));"),
    declared(0, "Texture2D<uint> Rare", "uint found = Rare.mips[$u & 1u][uint2(1u, 0u)];"),
    declared(0, "Texture2DMS<uint> Rare", "uint found = Rare.Load(int2(1, $u & 3u), $u & 3u);"),
    declared(0, "Texture2D<uint> Rare", "uint found, height, levels; Rare.GetDimensions($u & 1u, found, height, levels);"),
    declared(0, "StructuredBuffer<uint3> Rare", "uint found, stride; Rare.GetDimensions(found, stride); found += stride;"),
    declared(0, "Buffer<uint> Rare", "uint status, found = Rare.Load($u & 7u, status); found += CheckAccessFullyMapped(status);"),
    declared(7, "Texture2D<uint> Rare", "uint found = Rare.Load(int3(1, 1, 0), int2($u & 1u, 0));"),
    declared(0, "RWByteAddressBuffer Rare", "Rare.InterlockedAdd(($u & 3u) * 4u, $u);"),
    declared(0, "RWTexture2D<uint> Rare", "InterlockedXor(Rare[uint2($u & 1u, 1u)], $u);"),
    declared(0, "RWStructuredBuffer<int> Rare", "InterlockedMin(Rare[$u & 3u], int($u));"),
    declared(6, "RWByteAddressBuffer Rare", "Rare.InterlockedAdd64(8u, uint64_t($u));"),
    declared(6, "RWBuffer<uint64_t> Rare", "InterlockedMax(Rare[$u & 3u], uint64_t($u) << 8);"),
    declared(0, "RWTexture3D<uint> Rare", "Rare[uint3($u & 1u, 1u, $u & 1u)] = 77u;"),
    declared(7, "RWTexture2DMS<uint> Rare", "Rare.sample[$u & 3u][uint2(1u, $u & 1u)] = 77u;"),
    Rarity { stage: Some(Stage::Pixel), ..declared(0, "RasterizerOrderedBuffer<uint> Rare", "Rare[$u & 7u] = 77u;") },
    from_heap("RWByteAddressBuffer rare = ResourceDescriptorHeap[5]; rare.InterlockedAdd64(8u, uint64_t($u));"),
    from_heap("RWBuffer<uint> rare = ResourceDescriptorHeap[5]; rare[$u & 7u] = 77u;"),
    from_heap("Texture2D<uint> rare = ResourceDescriptorHeap[5]; SamplerState how = SamplerDescriptorHeap[0]; \
               uint found = rare.GatherRed(how, float2(0.3f, 0.3f)).x;"),
];

impl Generator<'_, '_> {
    pub(super) fn draw_rarity(&mut self) -> Option<&'static Rarity> {
        let target = &self.target;
        let has_heap = self.has(Features::HEAP);
        let suits = |it: &&Rarity| {
            it.model <= target.model
                && (has_heap || it.declaration.is_some())
                && it.stage.is_none_or(|stage| stage == target.stage)
        };
        let candidates: Vec<_> = RARITIES.iter().filter(suits).collect();
        self.choose.any(&candidates).filter(|_| self.has(Features::RARE_RESOURCES))
    }

    pub(super) fn use_rarity(&mut self) -> Option<()> {
        let code = self.rarity?.code;
        let has_result = code.contains("found");
        self.perform(if has_result { Effects::VARYING } else { Effects::SIDE_EFFECT })?;
        self.braces("", |g| {
            let code = fill(code, |_| g.expr(UINT, 0));
            g.line(code);
            has_result.then(|| g.mix(Expr::atom("found", UINT)));
        });
        Some(())
    }
}
