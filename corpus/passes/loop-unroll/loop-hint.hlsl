// [loop] keeps even a short loop.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-unroll
// UNCHANGED: loop-unroll
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  [loop] for (uint i = 0; i < 2; i++) value *= 3;
  Out[id] = value;
}
