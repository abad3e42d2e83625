// mad of integers becomes Fma, which takes only floats.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: glslang 'front end' invalid uses=mad
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = mad(Result[1], Result[2], Result[3]); }
