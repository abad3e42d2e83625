// One thread fills a word that the whole group then reads.
// ARGS: -T cs_6_6
// FAULT: shared-store-removed
// EXPECT: differs
// KIND: undefined
// PASS: dce
RWStructuredBuffer<uint> Out;
groupshared uint Base;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
  if (index == 0) Base = Out[id];
  GroupMemoryBarrierWithGroupSync();
  Out[id] = Base + index;
}
