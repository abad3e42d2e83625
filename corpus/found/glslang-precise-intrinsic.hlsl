// An intrinsic that feeds a precise variable gets no NoContraction.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// CAUSE: glslang 'front end' precision uses=precise
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { precise float kept = mad(Data[1], Data[2], Data[3]); Data[0] = kept; }
