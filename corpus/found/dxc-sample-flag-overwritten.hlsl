// A later sample clears the shader flag that `SampleCmpBias` set.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T ps_6_8
// EXPECT: differs
// KIND: contract
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering contract uses=SampleCmpBias
// CAUSE: dxc front-end-or-lowering contract uses=SampleCmpGrad
Texture2D<float> Depth : register(t0);
SamplerComparisonState Compare : register(s0);
SamplerState Linear : register(s1);
float main(float3 p : P) : SV_Target {
  float lit = Depth.SampleCmpBias(Compare, p.xy, p.z, 1);
  return lit + Depth.SampleBias(Linear, p.xy, 1);
}
