// A 16-bit vector is written element by element and read back whole.
// ARGS: -T cs_6_9 -enable-16bit-types
// FAULT: sroa-padded-element-stride
// EXPECT: differs
// KIND: value
// PASS: mem2reg
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint16_t4 v = 0;
  v[1] = uint16_t(id + 1);
  v[2] = 7;
  Out[id] = v.x + 10 * v.y + 100 * v.z;
}
