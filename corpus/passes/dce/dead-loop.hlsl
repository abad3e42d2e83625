// A loop that feeds only itself goes, with the branch inside it.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,dce
// FIRES: dce
// CHECK-NOT: loop
// CHECK: store
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint unused = 0;
  for (uint i = 0; i < 4; i++)
    if (In[i] > 2) unused += i;
  Out[id] = id;
}
