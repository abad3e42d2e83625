// A store to another buffer does not stop a load from being reused.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,gvn
// FIRES: gvn
// CHECK: load
// CHECK: imul
// CHECK-NOT: {{load|imul}}
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Out[id] = In[id] * id;
  Out[id + 8] = id * In[id] + 1;
}
