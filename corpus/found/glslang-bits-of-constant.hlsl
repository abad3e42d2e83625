// asuint and asint of an integer constant give 0.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: glslang 'front end' value uses=asuint
// CAUSE: glslang 'front end' value uses=asint
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = asuint(7); }
