// In a template, a field that a `ConstantBuffer` inherits is a segmentation fault.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0 -HV 2021
// EXPECT: differs
// KIND: crash
// PASS: front-end
// CAUSE: dxc front-end crash uses=cbuffer,inheritance,template
struct Base { float4 tint; };
struct Derived : Base {};
ConstantBuffer<Derived> Block : register(b0);
template <uint N> float4 tint() { return Block.tint; }
float4 main() : RESULT { return tint<0>(); }
