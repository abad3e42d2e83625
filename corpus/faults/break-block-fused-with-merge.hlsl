// A wave op just after a join, on a value that each path knows.
// ARGS: -T cs_6_6
// FAULT: break-block-fused-with-merge
// EXPECT: differs
// KIND: convergence
// PASS: simplify-cfg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint weight = 1;
  if (id & 1) weight = 10;
  Out[id] = WaveActiveSum(weight);
}
