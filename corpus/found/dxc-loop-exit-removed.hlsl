// At -Od, a loop with a continue that is never taken loses its only exit.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_6 -HV 2021 -Od
// EXPECT: differs
// KIND: termination
// PASS: dxil-remove-dead-blocks
// CAUSE: dxc dxil-remove-dead-blocks value uses=loop
RWBuffer<float2> Out : register(u12);
[numthreads(1, 1, 1)]
void main() {
  uint h = 0;
  uint v6 = 0;
  bool v7 = 0;
  uint n11 = 0;
  for (;;) {
    h += 0;
    if (++n11 < 4u) {
      v6 = 64u;
    } else {
      v7 = (bool)v6;
      break;
    }
    if (v6 == 0x80000000u) {
      continue;
    }
  }
  Out[((1u * -((0 * 5) % 5u)) & 1u) + 0 * 2u].x = (float)(((h << 60u) | (0 >> 0)) & 255u);
  h = h * 31u + (uint)v7;
}
