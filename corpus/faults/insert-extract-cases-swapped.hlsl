// One component is written and another read.
// ARGS: -T cs_6_6
// FAULT: insert-extract-cases-swapped
// EXPECT: differs
// KIND: value
// PASS: fold
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint3 v = uint3(id, id + 10, id + 20);
  v[1] = 99;
  Out[id] = v[2];
}
