// A relaxed chain stays in f16 from end to end.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,relax-float-ops,relaxed-to-half,fold,dce
// FIRES: relaxed-to-half
// CHECK: f32 = fmul {{.*}}!precise
// CHECK: f16 = fadd
// CHECK-NEXT: f16 = sqrt
// CHECK-NEXT: f16 = fmul
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float exact = id * 1000.001;
  Results[id] = exact;
  Results[id + 8] = sqrt(id + 0.1) * 0.3;
}
