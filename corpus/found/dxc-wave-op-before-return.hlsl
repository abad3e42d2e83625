// A wave op before a `return` in a loop runs after the loop, with the lanes of all its iterations.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: convergence
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering convergence uses=loop,wave
RWStructuredBuffer<uint> Out : register(u0);
uint peers(uint lane) {
  for (uint i = 0;; i++)
    if (i >= (lane & 1)) return WaveActiveSum(lane);
}
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) { Out[lane] = peers(lane); }
