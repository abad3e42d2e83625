// Each copy keeps its own break, and its own lanes at the wave op.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-unroll,simplify-cfg
// FIRES: loop-unroll
// CHECK-NOT: loop
// CHECK-COUNT-4: wave_reduce
// CHECK-NOT: wave_reduce
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = 0;
  [unroll] for (uint i = 1; i < 16; i *= 2) {
    if (i > id) break;
    value += WaveActiveCountBits(id & i);
  }
  Out[id] = value;
}
