// On one path a precise product is replaced by an equal fast one.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_5
// EXPECT: differs
// KIND: precision
// PASS: gvn
// CAUSE: dxc gvn precision uses=precise
cbuffer Block : register(b0) { uint Outer, Inner; }
float4 main(out float last : LAST) : RESULT {
  precise float exact = 1;
  float4 fast = 0;
  bool isWanted = Outer;
  if (isWanted) {
    for (uint i = 0; i < 7u; i++) {
      if (Inner) fast = abs((!isWanted ? 0 : exact * float4(2, -1, 1, 2)) * 0.5f);
      exact = exact * 0.5f + 0;
    }
  }
  last = exact;
  return fast;
}
