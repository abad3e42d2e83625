// The lanes that skip the second branch must still hold the coordinate, for their neighbours' derivatives.
// ARGS: -T cs_6_6
// PASSES: inline,mem2reg,gvn,jump-threading
Texture2D<float> Image;
SamplerState Sampler;
RWStructuredBuffer<float> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  bool odd = id & 1;
  float u = 0.25;
  if (odd) u = 0.5;
  float2 uv = u;
  if (odd) Out[id] = Image.Sample(Sampler, uv);
}
