// One element of a precise native vector is written and another read.
// ARGS: -T cs_6_9
// FAULT: precise-vector-element-crash
// EXPECT: differs
// KIND: crash
// PASS: mem2reg
StructuredBuffer<float> Reals;
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float4> Colors;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float4 v = Vectors[id] * Reals[id];
  v[1] = Reals[id + 8];
  Colors[id] = v + v[2];
}
