// A precise value comes out of an array that stays in memory.
// ARGS: -T cs_6_6
// FAULT: precise-stops-at-loads
// EXPECT: differs
// KIND: precision
// PASS: propagate-precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  float terms[2] = { Reals[id] * Reals[id + 8] + 1.5, Reals[id] * 3 + 0.1 };
  precise float chosen = terms[id & 1];
  Results[id] = chosen;
}
