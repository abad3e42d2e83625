// A product that reaches an output stays precise, though the precise variable is never read.
// ARGS: -T cs_6_6
// PASSES: inline,mem2reg,dce,propagate-precise
// CHECK: fmul {{.*}}!precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  float product = Reals[id] * Reals[id + 8];
  precise float unread = product;
  Results[id] = product;
}
