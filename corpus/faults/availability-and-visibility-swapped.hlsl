// Threads pass values to each other through a coherent buffer.
// ARGS: -T cs_6_6
// PASSES: inline,propagate-precise,upgrade-memory-model
// FAULT: availability-and-visibility-swapped
// EXPECT: differs
// KIND: undefined
// PASS: upgrade-memory-model
RWStructuredBuffer<uint> Out;

globallycoherent RWStructuredBuffer<uint> Mailbox;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Mailbox[id] = id * 3;
  DeviceMemoryBarrierWithGroupSync();
  Out[id] = Mailbox[id ^ 1];
}
