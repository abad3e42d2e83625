// Precise constants are folded in doubles: 1.1f + 0.3f is one unit too small.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// CAUSE: glslang 'front end' value uses=precise,precise-bits
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { precise float sum = 1.1f + 0.3f; Data[0] = sum; }
