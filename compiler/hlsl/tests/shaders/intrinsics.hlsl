// -HV 2021 -enable-16bit-types
#include "check.hlsli"

groupshared int cell;

MAIN {
  float one = HIDE(float, 1);
  uint bit = HIDE(uint, 1);
  float3 x = float3(one, 0, 0), y = float3(0, one, 0);
  NEAR(lerp(2, 6, one / 4), 3);
  NEAR(smoothstep(0, 4, one), 0.15625);
  CHECK(step(float2(1, 2), one) == float2(1, 0));
  NEAR(fmod(-7.5 * one, 2), -1.5);
  NEAR(pow(-3 * one, 2), 9);
  NEAR(pow(2 * one, 0.5), 1.41421);
  NEAR(log(exp(one)) + log10(100 * one), 3);
  NEAR(atan2(float4(1, 1, -1, -1) * one, float4(1, -1, -1, 0)), radians(float4(45, 135, -135, -90)));
  NEAR(ldexp(3, 2 * one), 12);
  float whole, exponent;
  NEAR(modf(-2.25 * one, whole), -0.25);
  CHECK(whole == -2);
  CHECK(frexp(12 * one, exponent) == 0.75);
  CHECK(exponent == 4);
  CHECK(round(float2(2.5, 3.5) * one) == float2(2, 4));
  CHECK(sign(float3(-2, 0, 3) * one) == int3(-1, 0, 1));
  CHECK(clamp(int2(-5, 5) * (int)bit, -1, 2) == int2(-1, 2));

  CHECK(cross(x, y) == float3(0, 0, 1));
  NEAR(distance(3 * x, 4 * y), 5);
  NEAR(normalize(3 * x + 4 * y), float3(0.6, 0.8, 0));
  NEAR(reflect(x - y, y), x + y);
  NEAR(refract(0.6 * x - 0.8 * y, y, 0.5), float3(0.3, -0.95394, 0));
  NEAR(refract(0.6 * x - 0.8 * y, y, 2), 0);
  NEAR(faceforward(y, y, y), -y);
  NEAR(lit(one / 2, 2, 3), float4(1, 0.5, 8, 1));
  CHECK(dst(float4(1, 2, 3, 4) * one, float4(5, 6, 7, 8)) == float4(1, 12, 3, 8));

  CHECK(firstbithigh(int2(-2, 6) * (int)bit) == uint2(0, 2));
  CHECK(countbits((uint64_t)bit - 2) == 64);
  CHECK(reversebits(bit) == 0x80000000);
  CHECK(f16tof32(f32tof16(1.5 * one)) == 1.5);
  uint low, high;
  asuint((double)one, low, high);
  CHECK(uint2(low, high) == uint2(0, 0x3FF00000));
  CHECK(asdouble(low, high + 0x100000) == 2);
  CHECK(AddUint64(uint2(0xFFFFFFFF, 1), bit.xx) == uint2(0, 3));
  CHECK(D3DCOLORtoUBYTE4(float4(one, 0, 0.5, 1)) == int4(127, 0, 255, 255));
  CHECK(msad4(0x01000203 * bit, uint2(0x04030201, 0x08070605), 10) == uint4(15, 16, 17, 20));
  CHECK(dot4add_i8packed(0xFF020304 * bit, 0x05010101, 100) == 104);
  CHECK(dot4add_u8packed(0xFF020304 * bit, 0x05010101, 100) == 1384);
  CHECK(dot2add(half2(one, 2), half2(3, 4), 5) == 16);
  CHECK(unpack_s8s16(pack_clamp_s8(int4(-200, -1, 5, 200) * (int)bit)) == int16_t4(-128, -1, 5, 127));
  CHECK(unpack_u8u32(pack_u8(uint4(256, 1, 2, 511) * bit)) == uint4(0, 1, 2, 255));

  int before;
  cell = -1;
  InterlockedMax(cell, bit, before);
  CHECK(int2(before, cell) == int2(-1, 1));
  InterlockedCompareExchange(cell, 1, 7, before);
  CHECK(cell == 7);
  scratch.InterlockedMin(0, -(int)bit);
  scratch.InterlockedMax(0, 5);
  CHECK(scratch.Load(0) == 0xFFFFFFFF);
}
