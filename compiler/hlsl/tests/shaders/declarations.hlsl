// -T cs_6_2 -enable-16bit-types
#include "check.hlsli"

template <typename A, typename B> static const int alike = 0;
template <typename A> static const int alike<A, A> = 1;

typedef struct Later Alias;
struct Later { int a; };

uint first_word(inout RWByteAddressBuffer buffer) { return buffer.Load(0); }

MAIN {
  CHECK(alike<int, int> == 1 && alike<int, uint> == 0);
  Alias later = { 4 };
  CHECK(later.a == 4);
  int thrice(int);
  CHECK(thrice(HIDE(int, 2)) == 6);
  scratch.Store(0, 9);
  CHECK(first_word(scratch) == 9);
  CHECK(asuint16(1) == 0x3C00 && asint16(-2.0) == -0x4000 && asfloat16(asuint16(1)) == 1);
}

int thrice(int a) { return 3 * a; }
