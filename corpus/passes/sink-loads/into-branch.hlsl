// Only one arm needs the load.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,sink-loads
// FIRES: sink-loads
// CHECK: if ^
// CHECK: load
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = In[id] + 1;
  if (id > 5) Out[id] = value;
}
