// A counter is constant only in the first iteration.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,sccp
// UNCHANGED: sccp
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint sum = 0;
  for (uint i = 0; i < id; i++) sum += i * i;
  Out[id] = sum;
}
