// `precise` on a static is ignored.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: precision
// PASS: front-end-or-lowering
// CAUSE: dxc * precision uses=precise-static
// CAUSE: dxc * value uses=precise-bits,precise-static
static precise float Square;
float main(float x : X) : RESULT {
  Square = x * x + x;
  return Square;
}
