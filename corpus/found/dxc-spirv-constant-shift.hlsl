// A constant 16-bit shift is folded without taking the count modulo 16, as it is at run time and for DXIL.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_2 -enable-16bit-types -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// PASS: front-end
// CAUSE: dxc front-end value uses=spirv,wide-constant-shift
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = uint16_t(1) >> 16; }
