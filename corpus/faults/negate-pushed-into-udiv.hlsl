// A negated unsigned quotient.
// ARGS: -T cs_6_6
// FAULT: negate-pushed-into-udiv
// EXPECT: differs
// KIND: value
// PASS: fold
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = -((id + 100) / 7u); }
