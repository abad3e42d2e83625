// Folding `frac(-1.25)` gives 0.25, not 0.75.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: simplify-inst
// CAUSE: dxc simplify-inst value uses=frac
float main() : RESULT {
  float x = -1.25;
  return frac(x);
}
