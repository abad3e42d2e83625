// A read-only load and the arithmetic on it leave both loops.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,licm
// FIRES: licm
// CHECK: load
// CHECK: imul
// CHECK: loop
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint sum = 0;
  for (uint i = 0; i < id; i++)
    for (uint j = 0; j < i; j++) sum += In[id] * 3 ^ j;
  Out[id] = sum;
}
