// glslang folds `abs` of a negative 64-bit GLSL constant to that constant.
// AGAINST: spirv-cross
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross spirv-cross value uses=64-bit,abs
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = uint(abs(int64_t(0xfffffffffffffffbull))); }
