// Plain double arithmetic, which needs no double extensions.
// ARGS: -T cs_6_6
// FAULT: idiom-needs-missing-feature
// EXPECT: differs
// KIND: contract
// PASS: fuse-mad
RWStructuredBuffer<double> Doubles;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Doubles[id] = Doubles[id] * Doubles[id + 8] + 0.5; }
