// With a divergent trip count, each copy keeps its test and there is no remainder loop.
// Under -spirv the count is only a hint, so the loop may go past it.
// ARGS: -T cs_6_6 -spirv
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-unroll
// FIRES: loop-unroll
// CHECK: loop
// CHECK-COUNT-3: wave_reduce
// CHECK-NOT: {{loop|wave_reduce}}
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = 0;
  [unroll(3)] for (uint i = 0; i < id; i++) value += WaveActiveSum(i);
  Out[id] = value;
}
