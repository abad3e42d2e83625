// A `uint16_t3` that is indexed at run time is forwarded as an `i48`, which DXIL does not have.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9 -enable-16bit-types
// EXPECT: differs
// KIND: invalid
// PASS: gvn
// CAUSE: dxc gvn invalid detail='Int type has an invalid width.'
RWStructuredBuffer<uint> Out : register(u0);
[numthreads(1, 1, 1)] void main(uint lane : SV_GroupIndex) {
  uint at = lane & 1;
  uint16_t3 v = uint16_t3((uint16_t2)at, 0);
  uint result = lane;
  [flatten] if (v[0] != 3) {
    if (at < 4) v[at] = v[0];
    result *= 31;
  }
  Out[lane] = result;
}
