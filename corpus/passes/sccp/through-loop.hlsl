// The flag is constant only if the loop is assumed not to change it.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,sccp,simplify-cfg,dce
// FIRES: sccp
// CHECK-NOT: load
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint mode = 1, sum = 0;
  for (uint i = 0; i < id; i++) {
    if (mode != 1) mode = In[i];
    sum += mode;
  }
  Out[id] = sum;
}
