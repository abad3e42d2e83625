// Jump threading copies a wave op that stands between two tests of one condition into each path.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_6
// EXPECT: differs
// KIND: convergence
// PASS: jump-threading
// CAUSE: dxc jump-threading convergence uses=wave
RWStructuredBuffer<uint> Out : register(u0);
groupshared uint Shared[4];
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
  if (lane) InterlockedMax(Shared[0], 0);
  uint below = WavePrefixCountBits(true);
  if (lane) Shared[lane] = 0;
  Out[lane] = below;
}
