// A row of a matrix of 64-bit numbers is read from the wrong place in a constant buffer.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=64-bit,cbuffer,matrix
cbuffer Block : register(b0) { uint64_t2x3 Table; uint4 Next[2]; }
uint3 main() : RESULT { return (uint3)Table[0]; }
