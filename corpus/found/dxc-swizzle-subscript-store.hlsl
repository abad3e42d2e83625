// A store to a subscript of a swizzle is lost.
// AGAINST: dxc
// VERSION: 1.9.2607
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
float3 main(float3 v : V) : RESULT {
  v.zyx[1] = 3;
  return v;
}
