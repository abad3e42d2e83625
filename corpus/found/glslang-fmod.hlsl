// fmod becomes OpFMod, whose sign is the divisor's.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: glslang 'front end' value uses=fmod
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = fmod(Data[1], 360.0); }
