// Counts from 32 up wrap round.
// ARGS: -T cs_6_6
// FAULT: oversized-shift-folds-to-undef
// EXPECT: differs
// KIND: undefined
// PASS: fold
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = 0x1234u << (id + 30); }
