// The sum of a scalar and a matrix is truncated to a scalar.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: crash
// CAUSE: glslang 'front end' crash uses=matrix
[numthreads(1, 1, 1)] void main() { uint3x4 m = 0; uint first = 0 + m; }
