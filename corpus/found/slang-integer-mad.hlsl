// `mad` of integers becomes `Fma`, which takes only floats.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: slang slangc invalid detail='error: line Fma: expected Result Type to be a float scalar or vector type' uses=mad
RWStructuredBuffer<int> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = mad(Data[1], Data[2], Data[3]); }
