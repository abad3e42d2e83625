// A constant shift in a condition is folded without taking the count modulo 32.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=wide-constant-shift
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = 6; if (2u >> 33u) Result[0] = 5; }
