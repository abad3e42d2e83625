// DXC ignores precise on an in parameter: the multiply and the add stay fast.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// PASS: front-end-or-lowering
// CAUSE: dxc * precision uses=precise-parameter
// CAUSE: dxc * value uses=precise-bits,precise-parameter
RWStructuredBuffer<float> Data : register(u0);
void keep(precise float x) { Data[0] = x; }
[numthreads(1, 1, 1)] void main() { keep(Data[1] * Data[2] + Data[3]); }
