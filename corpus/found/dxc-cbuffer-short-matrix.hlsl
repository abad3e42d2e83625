// DXC places `Scale` at offset 4, and reads it from offset 0.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=cbuffer,one-column
cbuffer Block : register(b0) { float Bias; float2x1 Scale; }
float2x1 main() : RESULT { return Scale; }
