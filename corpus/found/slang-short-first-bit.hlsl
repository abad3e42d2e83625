// `firstbitlow` of a 16-bit integer becomes a `FindILsb` whose operand and result differ in width.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_2 -HV 202x -enable-16bit-types
// EXPECT: differs
// KIND: invalid
// CAUSE: slang slangc invalid uses=firstbitlow,16-bit
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = firstbitlow((uint16_t)Result[0]); }
