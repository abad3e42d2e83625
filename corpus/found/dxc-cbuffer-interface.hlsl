// The field of a class that implements an interface is given offset 2^32 - 1 in a constant buffer.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=cbuffer,interface
interface Curve { float at(float x); };
class Line : Curve { float slope; float at(float x) { return slope * x; } };
cbuffer Block : register(b0) { Line Ramp; }
float main(float x : X) : RESULT { return Ramp.at(x); }
