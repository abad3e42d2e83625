// -T cs_6_6
// Each choice is the one that DXC makes.
#include "check.hlsli"

enum Mask { Low = 1, Top = 0x80000000 };

int bySign(int x) { return 1; }
int bySign(uint x) { return 2; }
int byWidth(int x) { return 1; }
int byWidth(int64_t x) { return 2; }
int byHalf(float x) { return 1; }
int byHalf(half x) { return 2; }
int byShape(double x) { return 1; }
int byShape(float2 x) { return 2; }
int byResult(out bool x, double y) { x = true; return 1; }
int byResult(out int x, uint y) { x = 1; return 2; }

MAIN {
  uint natural = 3;
  CHECK(bySign(min16uint(natural)) == 2);
  CHECK(bySign(int64_t(natural)) == 1);
  CHECK(byWidth(natural) == 1);
  CHECK(byHalf(natural) == 1);
  CHECK(byHalf(1.0h) == 1);
  bool result;
  CHECK(byResult(result, 1) == 2);
  CHECK(byShape(1.0) == 1);
  CHECK(Top >> 28 == 8);
}
