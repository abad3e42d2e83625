// A matrix of integers becomes an OpTypeMatrix, which takes only floats.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: glslang 'front end' invalid detail='error: line Matrix types can only be parameterized with floating-point types.'
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { uint2x2 m = Result[1]; Result[0] = m[1][Result[2] & 1]; }
