// A waterfall loop: each group of equal keys counts itself as it breaks.
// ARGS: -T cs_6_6
// FAULT: break-block-leaves-wave-loop
// EXPECT: differs
// KIND: convergence
// PASS: simplify-cfg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint key = id % 3, peers;
  for (;;) {
    if (WaveReadLaneFirst(key) == key) {
      peers = WaveActiveSum(id + 1);
      break;
    }
  }
  Out[id] = peers;
}
