// A branch out of a loop from inside a switch only leaves the switch.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0 -fspv-spelling=switches-for-branches
// EXPECT: differs
// KIND: termination
// CAUSE: naga naga value uses=loop,spelling-switches-for-branches
// CAUSE: naga naga value uses=loop,spelling-fall-through
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { uint h = 0; for (;;) { if (h < Result[1] % 4) h++; else break; } Result[0] = h; }
