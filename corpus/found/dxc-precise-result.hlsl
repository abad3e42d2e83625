// DXC ignores precise on a function's result: the multiply and the add stay fast.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// PASS: front-end-or-lowering
// CAUSE: dxc * precision uses=precise-result
// CAUSE: dxc * value uses=precise-bits,precise-result
RWStructuredBuffer<float> Data : register(u0);
precise float scaled(float x) { return x * Data[2] + Data[3]; }
[numthreads(1, 1, 1)] void main() { Data[0] = scaled(Data[1]); }
