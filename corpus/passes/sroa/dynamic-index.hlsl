// An array that is indexed at run time stays whole.
// ARGS: -T cs_6_6
// PASSES: inline,sroa
// UNCHANGED: sroa
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint table[4] = { id, 2, 3, 5 };
  Out[id] = table[id & 3];
}
