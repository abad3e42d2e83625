// One return at the end needs nothing.
// ARGS: -T cs_6_6
// PASSES: merge-return
// UNCHANGED: merge-return
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = id; }
