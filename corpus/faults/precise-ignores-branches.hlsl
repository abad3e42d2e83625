// Float arithmetic decides which value a precise variable gets.
// ARGS: -T cs_6_6
// FAULT: precise-ignores-branches
// EXPECT: differs
// KIND: precision
// PASS: propagate-precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float side = 1;
  if (Reals[id] * Reals[id + 8] + Reals[id + 16] < 0.5) side = -1;
  Results[id] = side;
}
