// Losing the mark changes no output here, but leaves the sum free to be fused or regrouped.
// ARGS: -T cs_6_6
// FAULT: drop-precise
// EXPECT: differs
// KIND: precision
// PASS: mem2reg
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float position = Reals[id] * Reals[id + 8] + Reals[id + 16];
  Results[id] = position;
}
