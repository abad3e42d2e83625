// An inout argument of another type is stored back through a value.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: glslang 'front end' invalid detail='error: line OpStore Pointer <id> is not a logical pointer.'
RWStructuredBuffer<uint> Result : register(u0);
int twice(inout int x) { return x * 2; }
[numthreads(1, 1, 1)] void main() { uint v = Result[1]; Result[0] = twice(v); }
