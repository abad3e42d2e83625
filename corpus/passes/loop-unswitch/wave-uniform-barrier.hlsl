// The waves of a group may disagree on the condition, and the loop holds a barrier.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,loop-unswitch
// UNCHANGED: loop-unswitch
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  bool first = WaveActiveAnyTrue(id == 0);
  for (uint i = 0; i < 3; i++) {
    if (first) value += i;
    GroupMemoryBarrierWithGroupSync();
  }
  Out[id] = value;
}
