// An addition with carry of 16-bit integers becomes `uaddCarry`, which takes only 32-bit ones.
// AGAINST: spirv-cross
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_2 -enable-16bit-types -fspv-spelling=carries
// EXPECT: differs
// KIND: invalid
// CAUSE: spirv-cross spirv-cross invalid uses=16-bit,spelling-carries
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { int16_t x = (int16_t)Result[0]; Result[0] = (-x + int16_t(2)) * int16_t(2) + int16_t(2); }
