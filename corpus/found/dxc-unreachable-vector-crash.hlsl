// DXC has a segmentation fault on a loop that rewrites a long vector and is never reached.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9 -HV 202x
// EXPECT: differs
// KIND: crash
// PASS: simplify-inst
// CAUSE: dxc simplify-inst crash uses=long-vector,loop
StructuredBuffer<uint> In;
[numthreads(1, 1, 1)] void main(uint tid : SV_GroupIndex) {
  vector<int, 6> v = (int)tid;
  for (uint i = 0; i < 4; i++) return;
  for (uint j = In[1] % 5; j > 0; j--) {
    for (;;) { WaveActiveBitXor((uint)v[5]); break; }
    v[2] = v[4];
    v[4] = (-(((int3)v & 32767) - 16384)).x;
  }
}
