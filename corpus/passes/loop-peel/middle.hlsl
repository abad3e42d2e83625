// No iteration at either end settles the branch.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-peel
// UNCHANGED: loop-peel
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  for (uint i = 0; i < 12; i++)
    if (i == 6) value += In[id];
  Out[id] = value;
}
