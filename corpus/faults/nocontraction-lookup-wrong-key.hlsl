// Adding the two constants first rounds differently.
// ARGS: -T cs_6_6
// FAULT: nocontraction-lookup-wrong-key
// EXPECT: differs
// KIND: precision
// PASS: fold
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float rounded = (Reals[id] + 12582912.0) + -12582900.0;
  Results[id] = rounded;
}
