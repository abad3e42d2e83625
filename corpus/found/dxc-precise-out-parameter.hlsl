// `precise` on an `out` parameter is ignored, unless it is the entry point's.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: precision
// PASS: front-end-or-lowering
// CAUSE: dxc * precision uses=out,precise-parameter
// CAUSE: dxc * value uses=out,precise-bits,precise-parameter
void scale(float x, precise out float y) { y = x * 7.9 + x; }
float main(float x : X) : RESULT {
  float y;
  scale(x, y);
  return y;
}
