// The source changes before the copy is read.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,copy-propagate-arrays
// UNCHANGED: copy-propagate-arrays
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint source[4] = { id, 1, 2, 3 };
  uint saved[4] = source;
  source[id & 3] = 77;
  Out[id] = saved[id & 3] + source[(id + 1) & 3];
}
