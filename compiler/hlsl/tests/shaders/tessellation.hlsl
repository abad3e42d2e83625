// -T hs_6_0
#include "check.hlsli"

struct Point { uint square : SQUARE; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

static int calls = 5;

float4 constants() { return 0; }

Patch constants(OutputPatch<Point, 4> points) {
  CHECK(points.Length == 4 && points[HIDE(uint, 3)].square == 9);
  CHECK(calls == 5);

  float3 edges;
  float rounded, unrounded;
  ProcessTriTessFactorsAvg(HIDE(float3, float3(0.5, 3, 5)), 0.5, edges, rounded, unrounded);
  CHECK(edges == float3(1, 4, 8));
  NEAR(float2(rounded, unrounded), float2(2, 1.5));

  float4 sides;
  float2 inside, raw;
  ProcessQuadTessFactorsMax(HIDE(float4, float4(2, 9, 100, 4)), 0.25, sides, inside, raw);
  CHECK(sides == float4(2, 16, 64, 4));
  CHECK(float4(inside, raw) == float4(32, 32, 25, 25));
  Process2DQuadTessFactorsMin(HIDE(float4, float4(3, 9, 20, 5)), 1, sides, inside, raw);
  CHECK(float4(inside, raw) == float4(4, 8, 3, 5));

  float detail, density;
  ProcessIsolineTessFactors(HIDE(float, 3), 17, detail, density);
  CHECK(detail == 4 && density == 32);
  return (Patch)1;
}

[domain("tri")] [partitioning("pow2")] [outputtopology("point")]
[outputcontrolpoints(4)] [patchconstantfunc("constants")]
Point main(uint id : SV_OutputControlPointID) {
  calls++;
  Point made = { id * id };
  return made;
}
