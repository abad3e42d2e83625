// Copying the wave op onto each path would split its lanes.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,jump-threading
// UNCHANGED: jump-threading
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  bool odd = id & 1;
  uint value = id;
  if (odd) value = In[id];
  value = WaveActiveSum(value);
  if (odd) Out[id] = value;
}
