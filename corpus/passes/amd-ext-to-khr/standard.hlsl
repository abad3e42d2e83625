// Standard wave ops stay.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,amd-ext-to-khr
// UNCHANGED: amd-ext-to-khr
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = WavePrefixSum(id); }
