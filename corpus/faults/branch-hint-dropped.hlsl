// A trivial branch that its author wants kept.
// ARGS: -T cs_6_6
// FAULT: branch-hint-dropped
// EXPECT: differs
// KIND: contract
// PASS: simplify-cfg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  [branch] if (id < 3) value = 7;
  Out[id] = value;
}
