// OpSConvert of a constant of unsigned type is folded with zeros.
// AGAINST: spirv-opt
// VERSION: SPIRV-Tools 2026.4 2026.4, 0
// ARGS: -T cs_6_2 -enable-16bit-types
// EXPECT: differs
// KIND: value
// PASS: ccp
// CAUSE: spirv-opt * value detail=mixed-signs
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = (int)-int16_t(7); }
