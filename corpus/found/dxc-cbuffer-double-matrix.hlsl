// DXC places the second column in row 1 of the buffer, and reads it from row 2.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=64-bit,cbuffer,matrix
cbuffer Block : register(b0) { double2x2 Turn; double2 Next; }
float2x2 main() : RESULT { return (float2x2)Turn; }
