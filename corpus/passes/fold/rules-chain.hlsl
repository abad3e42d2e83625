// What one rule builds, the next simplifies.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,dce
// FIRES: fold
// CHECK: shl {{.*}}, i32 3
// CHECK-NOT: iadd
// CHECK-NOT: udiv
RWStructuredBuffer<uint> Out;

uint same(uint x) { return x; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = ((id - same(3)) + same(3)) * same(4) * same(2) / same(1); }
