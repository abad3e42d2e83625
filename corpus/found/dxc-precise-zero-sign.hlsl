// A precise `0 - -1 * x` becomes `x`, which is -0 where the source gives +0.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: precision
// PASS: instcombine
// CAUSE: dxc instcombine value uses=precise-bits
float main(uint sign : SIGN) : RESULT {
  precise float zero = 0.0f - -1.0f * asfloat(sign << 31);
  return zero;
}
