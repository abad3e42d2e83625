// A signed atomic minimum on an unsigned type becomes an unsigned one.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: naga naga value uses=InterlockedMin
// CAUSE: naga naga value uses=InterlockedMax
RWStructuredBuffer<int> Data : register(u0);
[numthreads(1, 1, 1)] void main() { InterlockedMin(Data[0], -1); }
