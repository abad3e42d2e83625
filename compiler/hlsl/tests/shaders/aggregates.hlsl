// -HV 2021 -enable-16bit-types
#include "check.hlsli"

struct Base {
  int a;
  int get() { return a; }
  void set(int value) { a = value; }
};
struct Derived : Base {
  float2 b;
  int get() { return Base::get() + b.y; }
  int operator[](int i) { return b[i]; }
  Derived operator+(int n) { Derived sum = {a + n, b}; return sum; }
};
enum Natural { Seven = 7 };
enum Whole { Below = -1 };
struct Tags { Natural natural : 3; Whole whole : 3; };
struct Bits { uint low : 4; int middle : 8; uint high : 20; uint next : 1; };
struct Padded { uint16_t a; double b; float3 c; };
enum Colour { Red, Green = 5, Blue };
enum Switch : bool { Off, On };
enum class Small : uint16_t { One = 1 };

groupshared Derived in_group;
static const int table[][2] = {1, 2, 3, 4, 5, 6};

MAIN {
  int one = HIDE(int, 1);
  Derived d = {one, 2.5, 3.5};
  CHECK(d.get() == 4);
  CHECK((d + 2).a + d[one] == 6);
  in_group = d;
  in_group.set(8);
  CHECK(((Base)in_group).get() == 8);
  CHECK((int3)d == int3(1, 2, 3));
  Derived ones = (Derived)one;
  CHECK(ones.b == 1);
  float4 flat = {d, 9};
  CHECK(flat == float4(1, 2.5, 3.5, 9));
  int2 rows[2] = (int2[2])flat;
  CHECK(rows[one] == int2(3, 9));
  CHECK(table[one + 1][one] == 6);
  CHECK(sizeof(table) == 24);
  CHECK(sizeof(Padded) == 32);

  Bits bits = {one + 16, -2, 3, 1};
  CHECK(bits.low == 1);
  CHECK(bits.middle == -2);
  bits.low += 15;
  CHECK(bits.low == 0);
  CHECK(bits.high == 3);
  scratch.Store(0, bits);
  CHECK(scratch.Load2(0) == uint2(0x3FE0, 1));
  CHECK((uint)bits == 0x3FE0);
  Tags tags = (Tags)(one * 0x3F);
  CHECK((int)tags.natural == 7 && (int)tags.whole == -1);
  Bits spread = (Bits)(one * 0x35);
  CHECK(spread.low == 5);
  CHECK(spread.middle == 3);

  struct { Switch a : 1; bool b : 1; } switches = {Off, one};
  CHECK(switches.a == Off && switches.b);
  CHECK(Blue == 6);
  CHECK(sizeof(Small) == 2);
}
