// A negative number times zero is negative zero.
// ARGS: -T cs_6_6
// FAULT: float-controls-ignored
// EXPECT: differs
// KIND: precision
// PASS: fold
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float zero = (-1.0 - id) * 0.0;
  Results[id] = zero;
}
