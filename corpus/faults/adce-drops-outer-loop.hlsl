// The outer loop holds only an inner one, which does not use its counter.
// ARGS: -T cs_6_6
// FAULT: adce-drops-outer-loop
// EXPECT: differs
// KIND: value
// PASS: dce
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  for (uint round = 0; round < 3; round++)
    for (uint i = 0; i < 2; i++) Out[id] += i + 1;
}
