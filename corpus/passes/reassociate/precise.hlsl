// A precise sum keeps its grouping.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,reassociate
// UNCHANGED: reassociate
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float sum = (Reals[id] + 1.5) + (Reals[id + 8] + 2.5);
  Results[id] = sum;
}
