// Only the first iteration takes the branch, whatever the trip count.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-peel,simplify-cfg,dce
// FIRES: loop-peel
// CHECK: load
// CHECK: loop
// CHECK-NOT: load
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = 0;
  for (uint i = 0; i < id; i++) {
    if (i == 0) value = In[id];
    value += WaveActiveSum(i);
  }
  Out[id] = value;
}
