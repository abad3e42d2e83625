// -HV 202x -enable-16bit-types
#include "check.hlsli"

MAIN {
  int minus = HIDE(int, -65536);
  half h = HIDE(half, 1);
  CHECK((minus & 0xFFFF0000) >> 16 == 0xFFFF);
  CHECK(sizeof(h * 2.0) == 4);
  CHECK(sizeof(h * 2.0h) == 2);
  CHECK(sizeof(4294967296) == 8);
  CHECK(sizeof(1l) == 8);
  double tenth = 0.1;
  CHECK(tenth == (double)0.1f);
  auto doubled = h + h;
  CHECK(sizeof(doubled) == 2);
}
