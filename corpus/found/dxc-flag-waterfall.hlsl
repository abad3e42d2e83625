// DXC moves the wave op out of this loop, where all lanes then run it together.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_6
// EXPECT: differs
// KIND: convergence
// PASS: jump-threading
// CAUSE: dxc jump-threading convergence uses=loop,wave
StructuredBuffer<uint> Keys : register(t0);
RWStructuredBuffer<uint> Peers : register(u0);
[numthreads(8, 1, 1)] void main(uint lane : SV_GroupIndex) {
  uint key = Keys[lane] % 3;
  for (bool served = false; !served;) {
    if (WaveReadLaneFirst(key) == key) {
      Peers[lane] = WaveActiveCountBits(true);
      served = true;
    }
  }
}
