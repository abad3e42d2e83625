// The bits of a literal are reversed as 64, so `reversebits(1)` is 0.
// AGAINST: dxc
// VERSION: 1.9.2607
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
uint main() : RESULT { return reversebits(1); }
