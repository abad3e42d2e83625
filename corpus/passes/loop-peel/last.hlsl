// Only the last iteration takes the branch. Lanes that break earlier skip it.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-peel,fold,simplify-cfg,dce
// FIRES: loop-peel
// CHECK-NOT: load
// CHECK: repeat
// CHECK: load
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  for (uint i = 0; i < 9; i++) {
    if (i == 8) value += In[id];
    if (value > 60) break;
    value += WaveActiveMax(id);
  }
  Out[id] = value;
}
