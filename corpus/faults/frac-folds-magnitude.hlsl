// The operand is a negative constant only once the call is inlined.
// ARGS: -T cs_6_6
// FAULT: frac-folds-magnitude
// EXPECT: differs
// KIND: value
// PASS: fold
RWStructuredBuffer<float> Results;

float wrap(float x) { return frac(x); }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = wrap(-2.25); }
