// Passing a buffer's element by value costs no more than indexing the buffer at each use (DXC issue 4497).
// ARGS: -T ps_6_0
// FIRES: narrow-loads
// FIRES: sink-loads
// SAME-IR: indexed.hlsl
struct Decal { float3 offset; uint shape; float4 tint; };
StructuredBuffer<Decal> Decals;

void cull(Decal decal) {
  [branch] if (decal.shape == 0)
    [branch] if (decal.offset.x < 0) discard;
}

float4 main() : SV_Target {
  cull(Decals[0]);
  return 1;
}
//--- indexed.hlsl
struct Decal { float3 offset; uint shape; float4 tint; };
StructuredBuffer<Decal> Decals;

float4 main() : SV_Target {
  [branch] if (Decals[0].shape == 0)
    [branch] if (Decals[0].offset.x < 0) discard;
  return 1;
}
