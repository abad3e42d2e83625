// A [noinline] function stays one.
// ARGS: -T cs_6_6
// PASSES: inline
// CHECK: call @twice
RWStructuredBuffer<uint> Out;

[noinline] uint twice(uint x) { return 2 * x; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = twice(id); }
