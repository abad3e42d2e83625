// Rounding down to a multiple of 3.
// ARGS: -T cs_6_6
// FAULT: int-div-mul-cancelled
// EXPECT: differs
// KIND: value
// PASS: fold
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = (id / 3) * 3; }
