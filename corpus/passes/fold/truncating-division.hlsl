// Dividing and multiplying do not cancel, and the negation stays outside an unsigned quotient.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,dce
// CHECK: udiv
// CHECK: imul
// CHECK: udiv
// CHECK: ineg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = (id / 3) * 3 + -(id / 5); }
