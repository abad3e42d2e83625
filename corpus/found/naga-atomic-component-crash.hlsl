// An atomic on a component of a vector panics.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: crash
// CAUSE: naga naga crash uses=atomic
RWStructuredBuffer<int2> Records : register(u0);
[numthreads(1, 1, 1)] void main() { InterlockedAdd(Records[0].y, 1); }
