// A copy of an array in a loaded struct sees a later store to the struct.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_8 -HV 2021 -enable-16bit-types -O1
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=Load,array,struct
struct S5 {
  double m1;
  int m2;
  uint16_t m3[2];
};
ByteAddressBuffer Bytes : register(t3);
RWStructuredBuffer<uint> Result : register(u4);
[numthreads(1, 1, 1)]
void main() {
  uint h = 0;
  S5 v13 = Bytes.Load<S5>(0);
  uint16_t v14[2] = v13.m3;
  v13.m3[0] = 1;
  h += v14[0];
  Result[0] = h;
}
