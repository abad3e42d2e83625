// A variable is written in an inner loop and again after it.
// ARGS: -T cs_6_6
// FAULT: ssa-rewrite-loses-store
// EXPECT: differs
// KIND: value
// PASS: mem2reg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint total = id;
  for (uint row = 0; row < 3; row++) {
    for (uint column = 0; column < 2; column++) total += column + 1;
    total *= 3;
  }
  Out[id] = total;
}
