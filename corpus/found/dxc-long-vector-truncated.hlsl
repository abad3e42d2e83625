// Truncating a long vector that is also indexed at run time leaves a pointer cast that the validator rejects.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9
// EXPECT: differs
// KIND: invalid
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering invalid uses=long-vector
RWStructuredBuffer<float> Out : register(u0);
[numthreads(1, 1, 1)] void main(uint at : SV_GroupID) {
  vector<float, 6> wide = Out[1];
  float third = ((float4)wide).z;
  wide[at] = 0;
  Out[0] = third;
}
