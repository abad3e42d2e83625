// The second test goes. The lanes of its arm still meet at the wave op.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,jump-threading,simplify-cfg
// FIRES: jump-threading
// CHECK: if ^
// CHECK-NOT: if ^
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  bool odd = id & 1;
  uint value = id;
  if (odd) value = In[id];
  value *= 3;
  if (odd) value = WaveActiveSum(value);
  Out[id] = value;
}
