// DXC aborts when one element of a precise vector is written, from shader model 6.9.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9
// EXPECT: differs
// KIND: crash
// PASS: dxil-cond-mem2reg
// CAUSE: dxc dxil-cond-mem2reg crash uses=precise
// CAUSE: dxc scalarrepl-param-hlsl crash uses=precise
[numthreads(1, 1, 1)] void main() {
  precise float2 v = 0;
  v.x = 0;
}
