// -HV 2021 -enable-16bit-types
#include "check.hlsli"

static int calls = 0;
bool counted(bool value) { calls++; return value; }

MAIN {
  int minus = HIDE(int, -7);
  uint two = HIDE(uint, 2);
  bool yes = two == 2;
  CHECK(minus / 2 == -3);
  CHECK(minus % 4 == -3);
  CHECK(minus / two == 0x7FFFFFFC);
  CHECK(minus >> two == -2);
  CHECK(two << (two + 31) == 4);
  CHECK((int64_t)minus + two > 0);
  CHECK(yes + yes == 2);
  CHECK(-yes == -1);
  CHECK(~yes == -2);
  CHECK(HIDE(uint16_t, 65535) + (uint16_t)1 == 0);
  CHECK(sizeof(HIDE(half, 1) * minus) == 2);
  NEAR(HIDE(float, -7.5) % 2, -1.5);

  int whole = 7;
  whole *= 0.5;
  CHECK(whole == 3);
  CHECK(whole++ == 3);
  CHECK(--whole == 3);
  float3 v = float3(1, 2, 3);
  v.zx += float4(10, 20, 30, 40).xy;
  CHECK(v == float3(21, 2, 13));
  v[two] = 5;
  CHECK(v.zyx[two] == 21);
  v.zyx[two] = 6;
  CHECK(v == float3(6, 2, 5));

  CHECK(!(counted(!yes) && counted(yes)));
  CHECK(counted(yes) || counted(yes));
  CHECK((yes ? 1 : counted(yes)) == 1);
  CHECK(calls == 2);
  CHECK(select(bool2(yes, !yes), 1, int2(5, 6)) == int2(1, 6));
  CHECK((calls++, calls) == 3);
}
