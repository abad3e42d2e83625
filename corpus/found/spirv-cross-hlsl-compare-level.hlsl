// A comparing sample at any level, or with gradients, becomes one at level 0.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_7
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross-hlsl spirv-cross value uses=SampleCmpLevel
// CAUSE: spirv-cross-hlsl spirv-cross value uses=SampleCmpGrad
Texture2D<float> Depth : register(t1);
SamplerComparisonState Comparer : register(s2);
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = Depth.SampleCmpLevel(Comparer, 0.3, Data[1], 1); }
