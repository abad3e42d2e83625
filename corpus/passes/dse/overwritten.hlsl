// The first store is overwritten before anything can read it.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,gvn,dse
// FIRES: dse
// CHECK: store
// CHECK-NOT: store
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Out[id] = 1;
  Out[id] = In[id];
}
