// The components of an `inout` parameter that the entry point does not write are never output.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: undefined
// PASS: front-end-or-lowering
void main(inout float2 uv : TEXCOORD) { uv.x += 1; }
