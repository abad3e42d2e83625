// An intrinsic, not an operator, computes the precise value.
// ARGS: -T cs_6_6
// FAULT: ieee-strict-misses-intrinsics
// EXPECT: differs
// KIND: precision
// PASS: propagate-precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float light = mad(Reals[id], Reals[id + 8], Reals[id + 16]);
  Results[id] = light;
}
