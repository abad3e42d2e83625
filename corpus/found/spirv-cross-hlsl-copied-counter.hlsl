// A loop's counter loses its first value when its pointer is copied.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0 -fspv-spelling=copied-pointers
// EXPECT: differs
// KIND: undefined
// CAUSE: spirv-cross spirv-cross value uses=loop,spelling-copied-pointers
// CAUSE: spirv-cross-hlsl spirv-cross value uses=loop,spelling-copied-pointers
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { uint h = 0; for (uint i = 1; i; i--) { h = 1; continue; } Result[0] = h; }
