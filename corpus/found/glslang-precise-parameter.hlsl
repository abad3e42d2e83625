// precise on a parameter is ignored.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// CAUSE: glslang 'front end' precision uses=precise-parameter
RWStructuredBuffer<float> Data : register(u0);
void keep(precise float x) { Data[0] = x; }
[numthreads(1, 1, 1)] void main() { keep(Data[1] * Data[2] + Data[3]); }
