// The components of an `inout` parameter that the entry point does not write are never output.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: undefined
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering undefined uses=inout-semantic
void main(inout float2 uv : TEXCOORD) { uv.x += 1; }
