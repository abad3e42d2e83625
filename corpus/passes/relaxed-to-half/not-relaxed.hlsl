// Nothing is relaxed.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,relaxed-to-half
// UNCHANGED: relaxed-to-half
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float exact = id * 1000.001;
  Results[id] = exact;
  Results[id + 8] = sqrt(id + 0.1) * 0.3;
}
