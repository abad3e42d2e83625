// -HV 2021
#include "check.hlsli"

struct Stored { row_major float2x3 by_rows; float2x3 by_columns; };

MAIN {
  int one = HIDE(int, 1);
  float2x3 m = {one, 2, 3, 4, 5, 6};
  CHECK(m[one] == float3(4, 5, 6));
  CHECK(m._m01_m10 == float2(2, 4));
  CHECK(m._23 == 6);
  CHECK((float2x2)m == float2x2(1, 2, 4, 5));
  CHECK((float4)(float2x2)m == float4(1, 2, 4, 5));
  CHECK(transpose(m)[2] == float2(3, 6));
  CHECK(m * m == float2x3(1, 4, 9, 16, 25, 36));
  CHECK(mul(m, float3(1, 10, 100)) == float2(321, 654));
  CHECK(mul(float2(1, 10), m) == float3(41, 52, 63));
  CHECK(mul(m, transpose(m)) == float2x2(14, 32, 32, 77));
  CHECK(mul(2, m)._13 == 6);
  CHECK(mul((int2x3)m, int3(1, 1, -1)) == int2(0, 3));
  CHECK(determinant(float3x3(m, 7, 8, 10)) == -3);
  CHECK(determinant(float4x4(one, 0, 0, 2, 0, 3, 0, 0, 0, 0, 4, 0, 5, 0, 0, 6)) == -48);

  Stored stored = {m, m};
  scratch.Store(0, stored);
  CHECK(scratch.Load<float3>(24) == float3(1, 4, 2));
  scratch.Store<row_major float2x3>(0, stored.by_rows);
  CHECK(scratch.Load<float3>(0) == float3(1, 2, 3));
  m._11_22 = float2(7, 8);
  m[one][one + 1]++;
  CHECK(m == float2x3(7, 2, 3, 4, 8, 7));
}
