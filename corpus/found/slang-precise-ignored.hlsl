// `precise` leaves no mark in the SPIR-V.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// CAUSE: slang slangc precision uses=precise
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() {
  precise float sum = Data[1] * Data[2] + Data[3];
  Data[0] = sum;
}
