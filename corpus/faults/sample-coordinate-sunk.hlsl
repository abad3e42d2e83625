// Only half of each quad samples, and all of it must compute the coordinate.
// ARGS: -T ps_6_0
// FAULT: sample-coordinate-sunk
// EXPECT: differs
// KIND: undefined convergence
// PASS: sink-loads
Texture2D<float4> Image;
SamplerState Sampler;

float4 main(float4 position : SV_Position) : SV_Target {
  float2 uv = position.xy * 0.4375;
  float4 color = 0;
  [branch] if (uint(position.x) & 1) color = Image.Sample(Sampler, uv);
  return color;
}
