// A load is not reused across a barrier, nor a wave op inside a branch.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,gvn
// CHECK: load
// CHECK: wave_reduce
// CHECK: wave_reduce
// CHECK: load
RWStructuredBuffer<uint> Out;

groupshared uint Cell;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  if ((id & 7) == 0) Cell = 1;
  GroupMemoryBarrierWithGroupSync();
  uint sum = Cell + WaveActiveSum(id);
  GroupMemoryBarrierWithGroupSync();
  if ((id & 7) == 1) Cell = WaveActiveSum(id);
  GroupMemoryBarrierWithGroupSync();
  Out[id] = sum + Cell;
}
