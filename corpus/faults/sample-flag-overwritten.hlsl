// An ordinary sample after one that needs a feature.
// ARGS: -T ps_6_8
// FAULT: sample-flag-overwritten
// EXPECT: differs
// KIND: contract
// PASS: shader-flags
Texture2D<float> Depth;
SamplerComparisonState Shadow;
SamplerState Sampler;

float4 main(float4 position : SV_Position) : SV_Target {
  float2 uv = position.xy * 0.125;
  float lit = Depth.SampleCmpBias(Shadow, uv, 0.5, 1);
  return lit + Depth.Sample(Sampler, uv);
}
