// OpSMod is computed in floats, which cannot hold a large operand.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0 -fspv-spelling=modulo
// EXPECT: differs
// KIND: value
// CAUSE: naga naga value uses=division,spelling-modulo
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = ~int(0x80000000u) % 1; }
