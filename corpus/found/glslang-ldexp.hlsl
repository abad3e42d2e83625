// ldexp is given a float exponent, which Ldexp does not take.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: glslang 'front end' invalid uses=ldexp
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = ldexp(Data[1], Data[2]); }
