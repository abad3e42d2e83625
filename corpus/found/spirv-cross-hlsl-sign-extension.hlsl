// `OpSConvert` of an unsigned type becomes a cast that extends with zeros.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_2 -enable-16bit-types
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross-hlsl spirv-cross value uses=16-bit
RWStructuredBuffer<int> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = (int16_t)Data[1]; }
