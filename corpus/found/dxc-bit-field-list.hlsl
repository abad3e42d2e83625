// With a vector in an initialiser list, each bit-field overwrites the whole word.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=bit-field
struct Pair { uint low : 4; uint high : 4; };
uint main(uint2 v : V) : RESULT {
  Pair pair = { v };
  return pair.low;
}
