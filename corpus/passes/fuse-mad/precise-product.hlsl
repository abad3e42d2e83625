// The sum is fast, but the product must be rounded first.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,fuse-mad
// UNCHANGED: fuse-mad
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float product = Reals[id] * Reals[id + 8];
  Results[id] = product + 0.5;
}
