// DXC leaves vector instructions behind for frexp's exponent, and its own validator rejects them.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// PASS: front-end-or-lowering
// CAUSE: dxc * invalid uses=frexp
RWStructuredBuffer<float3> Data : register(u0);
[numthreads(1, 1, 1)] void main(uint tid : SV_GroupIndex) {
  float3 exponent;
  float3 mantissa = frexp(Data[0], exponent);
  if (Data[1].x > 0) { exponent = mantissa; Data[3] = exponent.yxz; }
  Data[2] = exponent.y;
}
