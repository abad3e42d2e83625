// Some lanes return between the two stores.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,gvn,dse
// UNCHANGED: dse
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Out[id] = 1;
  if (id > 4) return;
  Out[id] = In[id];
}
