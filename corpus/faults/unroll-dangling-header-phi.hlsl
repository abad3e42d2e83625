// One loop parameter is handed to another, an iteration late.
// ARGS: -T cs_6_6
// FAULT: unroll-dangling-header-phi
// EXPECT: differs
// KIND: invalid
// PASS: loop-unroll
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint previous = id, current = 1;
  [unroll] for (uint i = 0; i < 5; i++) {
    uint next = previous + current;
    previous = current;
    current = next;
  }
  Out[id] = current;
}
