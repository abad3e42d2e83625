// -HV 2018
#include "check.hlsli"

static int calls = 0;
bool counted(bool value) { calls++; return value; }

struct Pair { int a, b; };
struct Twin { int c, d; };

MAIN {
  bool yes = HIDE(uint, 1);
  CHECK(!(counted(!yes) && counted(yes)));
  CHECK((yes ? counted(yes) : counted(yes)));
  CHECK(calls == 4);
  CHECK((bool2(yes, !yes) ? int2(1, 2) : 7) == int2(1, 7));
  CHECK((int2(0, 3) || bool2(!yes, !yes)) == bool2(false, true));

  for (int i = 0; i < 3; i++) {}
  CHECK(i == 3);
  for (int i = 0; i < 5; i++) {}
  CHECK(i == 5);

  Pair pair = {1, 2};
  Twin twin = pair;
  CHECK(twin.d == 2);
}
