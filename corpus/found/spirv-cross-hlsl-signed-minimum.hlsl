// A signed atomic minimum becomes an unsigned one.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross-hlsl spirv-cross value uses=InterlockedMin
// CAUSE: spirv-cross spirv-cross value uses=InterlockedMin
// CAUSE: spirv-cross-hlsl spirv-cross value uses=InterlockedMax
// CAUSE: spirv-cross spirv-cross value uses=InterlockedMax
RWStructuredBuffer<int> Data : register(u0);
[numthreads(1, 1, 1)] void main() { InterlockedMin(Data[0], -1); }
