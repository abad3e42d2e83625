// No identity over the reals applies to precise arithmetic.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,dce
// CHECK: fadd
// CHECK: fadd
// CHECK: fmul
// CHECK: fadd
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float x = ((Reals[id] + 1.5) + 2.5) * 1.0 + 0.0;
  Results[id] = x;
}
