// Precise arithmetic inside a helper function.
// ARGS: -T cs_6_6
// FAULT: inline-drops-decorations
// EXPECT: differs
// KIND: precision
// PASS: inline
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

float weigh(float a, float b) {
  precise float sum = a * b + a;
  return sum;
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = weigh(Reals[id], Reals[id + 8]); }
