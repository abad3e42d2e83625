// A descriptor heap, and no multisampled texture.
// ARGS: -T cs_6_7
// FAULT: flags-switch-fallthrough
// EXPECT: differs
// KIND: contract
// PASS: shader-flags
[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  RWStructuredBuffer<uint> values = ResourceDescriptorHeap[0];
  values[id] = id;
}
