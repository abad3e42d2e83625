// A coordinate that 11 bits would round over the edge of a texel, beside relaxed work.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,relaxed-to-half
// FAULT: half-narrows-image-coordinate
// EXPECT: differs
// KIND: value precision
// PASS: relaxed-to-half
RWStructuredBuffer<float> Results;
RWStructuredBuffer<float4> Colors;

Texture2D<float4> Image;
SamplerState Sampler;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float2 uv = float2(0.4999, 0.0625 + id * 0.125);
  Colors[id] = Image.SampleLevel(Sampler, uv, 0);
  Results[id] = min16float(id) * min16float(0.5);
}
