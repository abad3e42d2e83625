// A comparing sample wraps an image that is already sampled in a second constructor.
// AGAINST: spirv-cross
// VERSION: (main branch, July 2026)
// ARGS: -T ps_6_7 -fspv-spelling=image-operands
// EXPECT: differs
// KIND: invalid
// CAUSE: spirv-cross spirv-cross invalid uses=spelling-image-operands
Texture2D<float> Depth;
SamplerComparisonState Comparer;
float main() : SV_Target { return Depth.SampleCmpLevel(Comparer, 0, 0, 0, 0); }
