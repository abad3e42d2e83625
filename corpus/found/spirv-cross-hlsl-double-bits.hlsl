// A bitcast of a double to two words becomes a conversion.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross-hlsl spirv-cross value uses=asuint
StructuredBuffer<double> Wide : register(t1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { asuint(Wide[0], Result[0], Result[1]); }
