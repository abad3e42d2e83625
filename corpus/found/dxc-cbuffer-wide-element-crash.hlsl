// A subscript of 3 into a vector of 64-bit numbers in a constant buffer is a segmentation fault.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: crash
// PASS: dxilgen
// CAUSE: dxc * crash uses=64-bit,cbuffer
cbuffer Block : register(b0) { uint64_t4 Wide; }
uint main() : RESULT { return (uint)Wide[3]; }
