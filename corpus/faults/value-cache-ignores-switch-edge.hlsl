// One case gives a constant and the others a run-time value.
// ARGS: -T cs_6_6
// FAULT: value-cache-ignores-switch-edge
// EXPECT: differs
// KIND: value
// PASS: sccp
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id + 5;
  switch (id) {
    case 1: value = 40; break;
    case 2: value *= 3; break;
  }
  Out[id] = value;
}
