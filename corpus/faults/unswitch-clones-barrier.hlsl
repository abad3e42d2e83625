// The condition is invariant, but differs between the threads that meet at the barrier.
// ARGS: -T cs_6_6
// FAULT: unswitch-clones-barrier
// EXPECT: differs
// KIND: convergence
// PASS: loop-unswitch
RWStructuredBuffer<uint> Out;

groupshared uint Tile[8];

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  bool odd = id & 1;
  uint sum = 0;
  [loop] for (uint i = 0; i < 3; i++) {
    Tile[id & 7] = sum + id;
    GroupMemoryBarrierWithGroupSync();
    if (odd) sum += Tile[(id + 1) & 7];
    GroupMemoryBarrierWithGroupSync();
  }
  Out[id] = sum;
}
