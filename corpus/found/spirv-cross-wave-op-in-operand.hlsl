// A wave op is written inside `?:` or after `||`, where fewer lanes run it.
// AGAINST: spirv-cross
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0 -HV 2021
// EXPECT: differs
// KIND: convergence
// CAUSE: spirv-cross spirv-cross value uses=select,wave
// CAUSE: spirv-cross spirv-cross value uses=QuadAny
// CAUSE: spirv-cross spirv-cross value uses=QuadAll
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(2, 1, 1)] void main(uint id : SV_GroupIndex) { Result[id] = select(id, 0, WaveActiveMax(id)); }
