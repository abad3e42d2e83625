// A store to a subscript of a swizzle is lost.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=swizzle-subscript
float3 main(float3 v : V) : RESULT {
  v.zyx[1] = 3;
  return v;
}
