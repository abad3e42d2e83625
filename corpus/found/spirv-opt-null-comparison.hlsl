// A comparison with a shuffle of a null vector is folded wrongly.
// AGAINST: spirv-opt
// VERSION: SPIRV-Tools 2026.4 2026.4, 0
// ARGS: -T cs_6_0 -fspv-spelling=null-constants
// PASSES: ccp
// EXPECT: differs
// KIND: value
// PASS: ccp
// CAUSE: spirv-opt ccp value ops=all,select,shuffle,ult
RWStructuredBuffer<uint> Result : register(u0);
static const uint2 Zero = uint2(0, 0);
[numthreads(1, 1, 1)] void main() { Result[0] = all(uint3(1, 2, 3) > Zero.yyx); }
