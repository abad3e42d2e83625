// A product with one use joins its sum.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,fuse-mad,dce
// FIRES: fuse-mad
// CHECK-NOT: fmul
// CHECK: mad
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = Reals[id] * Reals[id + 8] + 0.5; }
