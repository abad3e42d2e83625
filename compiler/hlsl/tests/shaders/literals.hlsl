// -HV 2021
#include "check.hlsli"

MAIN {
  int minus = HIDE(int, -65536);
  uint three = HIDE(uint, 3);
  bool yes = three == 3;
  CHECK((minus & 0xFFFF0000) >> 16 == -1);
  CHECK((1 << 40) >> 38 == 4);
  CHECK((1 << (three + 28)) > 0);
  CHECK(7 / 2 * 2.0 == 6);
  CHECK(010 + 0x10 + 'a' == 121);
  CHECK(1.xxx + 2.0.xxx == float3(3, 3, 3));
  double tenth = 0.1;
  CHECK(tenth != (double)0.1f);
  double chosen = yes ? 0.1 : 0.2;
  CHECK(chosen == tenth);
  uint64_t wide = yes ? 0x100000000 : 1;
  CHECK(wide >> 32 == 1);
  uint64_t2 pair = uint64_t2(0x200000000, three);
  CHECK(pair.x >> 32 == 2);
  float large = yes ? 3000000000 : 1;
  CHECK(large == 3e9);
  CHECK(asuint(1.0) == 0x3f800000);
  CHECK(asfloat(0x40000000) == 2);
  CHECK(1.#INF > 3e38);
  CHECK(firstbithigh(0x80000000) == 31);
  CHECK(-5 / 2 == -2);
  CHECK(-5 % 3 == -2);
  CHECK((yes ? 1 : 2) / 2 == 0);
  CHECK(max(1, 2) / 4 == 0);
  CHECK(0x1.8p-1f == 0.75 && 0xAp2 == 40);
  CHECK(sizeof(min16float) == 2 && sizeof(min16float2) == 8);
}
