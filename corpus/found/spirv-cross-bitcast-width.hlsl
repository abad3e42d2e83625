// A bitcast between types of other widths becomes a plain assignment.
// AGAINST: spirv-cross
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: spirv-cross spirv-cross invalid uses=asuint,64-bit
StructuredBuffer<double> Wide : register(t1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { asuint(Wide[0], Result[0], Result[1]); }
