// The bits of a literal are reversed as 64, so `reversebits(1)` is 0.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=reversebits
uint main() : RESULT { return reversebits(1); }
