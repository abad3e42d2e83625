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
  if (id * 0.1 + 0.7 <= 1.0) side = -1;
  Results[id] = side;
}
