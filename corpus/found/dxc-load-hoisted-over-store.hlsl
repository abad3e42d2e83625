// A texel load that both arms make is hoisted above one arm's store to that texel.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// PASS: dxil-gvn-hoist
// CAUSE: dxc dxil-gvn-hoist value uses=texture
StructuredBuffer<uint> In : register(t0);
RWTexture1D<uint> Out : register(u0);
[numthreads(1, 1, 1)] void main() {
  if (In[0]) {
    Out[0] = Out[1];
  } else {
    Out[1] = 1;
    Out[0] = Out[1];
  }
}
