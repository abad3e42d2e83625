// The same divergent test before and after a barrier.
// ARGS: -T cs_6_6
// FAULT: barrier-cloned-by-branch-threading
// EXPECT: differs
// KIND: convergence
// PASS: jump-threading
RWStructuredBuffer<uint> Out;

groupshared uint Tile[8];

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  bool low = (id & 7) < 4;
  if (low) Tile[id & 7] = id * 5;
  GroupMemoryBarrierWithGroupSync();
  if (low) Out[id] = Tile[(id & 7) ^ 1];
}
