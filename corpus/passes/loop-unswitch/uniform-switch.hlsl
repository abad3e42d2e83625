// Each case gets a loop of its own. The selector is the same for the whole group.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-unswitch
// FIRES: loop-unswitch
// CHECK: switch
// CHECK-COUNT-3: = loop
RWStructuredBuffer<uint> Out;

cbuffer Settings { uint Mode; };

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id, mode = Mode & 3;
  for (uint i = 0; i < id; i++) {
    switch (mode) {
      case 0: value += i; break;
      case 1: value ^= WaveActiveSum(i); break;
      default: value *= 3; break;
    }
  }
  Out[id] = value;
}
