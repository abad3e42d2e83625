// One declaration that takes nine slots.
// ARGS: -T cs_6_6
// FAULT: uav-count-ignores-arrays
// EXPECT: differs
// KIND: contract
// PASS: shader-flags
RWStructuredBuffer<uint> Outputs[9];

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Outputs[8][id] = id; }
