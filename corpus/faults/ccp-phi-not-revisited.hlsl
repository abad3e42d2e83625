// The counter passes through a join inside the loop.
// ARGS: -T cs_6_6
// FAULT: ccp-phi-not-revisited
// EXPECT: differs
// KIND: value
// PASS: sccp
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint sum = 0;
  for (uint i = 0; i < 4; i++) {
    uint step = 0;
    if (id & 1) step = i;
    sum += step;
  }
  Out[id] = sum;
}
