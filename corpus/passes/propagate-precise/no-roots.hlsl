// With nothing marked, all arithmetic stays fast.
// ARGS: -T cs_6_6
// PASSES: propagate-precise
// CHECK-NOT: !precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = Reals[id] * 3 + 1; }
