// -HV 2021
#include "check.hlsli"

static int order = 0;
int step(int digit) { order = order * 10 + digit; return digit; }
void three(int a, int b, int c) {}

static int global = 1;
void bump(inout int value) { value++; CHECK(global == 1); }
void halve(inout float value) { value /= 2; }
void fill(out float2 value) { value = float2(1, 2); }
void change(int copy[2]) { copy[0] = 9; }
int sum(int a, int b = 10, int c = 100);
int sum(int a, int b, int c) { return a + b + c; }

int pick(int) { return 1; }
int pick(uint) { return 2; }
int pick(float) { return 3; }
int pick(double) { return 4; }
int pick(float2) { return 5; }
int widen(float) { return 1; }
int widen(int64_t) { return 2; }
int cut(float2) { return 1; }
int cut(int3) { return 2; }
int abs(int2 value) { return 42; }
float cross(float2 a, float2 b) { return 43; }

namespace outer {
  struct Tag {};
  int find(Tag) { return 7; }
  namespace inner { static const int depth = 2; }
}

MAIN {
  three(step(1), step(2), step(3));
  CHECK(order == 321);
  bump(global);
  CHECK(global == 2);
  int odd = HIDE(int, 7);
  halve(odd);
  CHECK(odd == 3);
  float4 v = 0;
  fill(v.wy);
  CHECK(v == float4(0, 2, 0, 1));
  int array[2] = {1, 2};
  change(array);
  CHECK(array[0] == 1);
  int at = 0;
  halve(array[at++]);
  CHECK(at == 1);
  CHECK(sum(1) + sum(1, 2) == 214);

  CHECK(pick(odd) == 1);
  CHECK(pick(1u) == 2);
  CHECK(pick(1.0f) == 3);
  CHECK(pick(1.0l) == 4);
  CHECK(pick(v.xy) == 5);
  CHECK(widen(odd) == 2);
  CHECK(cut(v.xyz) == 2);
  CHECK(abs(int2(1, -2)) == int2(1, 2));
  CHECK(cross(v.xy, v.zw) == 43);
  CHECK(abs(-odd) == 3);
  outer::Tag tag;
  CHECK(find(tag) == 7);
  using namespace outer;
  CHECK(inner::depth == 2);
}
