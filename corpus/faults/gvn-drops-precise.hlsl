// The same product twice, of which only the second is precise.
// ARGS: -T cs_6_6
// FAULT: gvn-drops-precise
// EXPECT: differs
// KIND: precision
// PASS: gvn
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  float a = Reals[id], b = Reals[id + 8];
  Results[id] = a * b;
  precise float exact = a * b + a;
  Results[id + 8] = exact;
}
