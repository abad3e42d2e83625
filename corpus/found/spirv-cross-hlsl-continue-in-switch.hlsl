// A switch with only a default becomes a do-while, which captures a continue inside it.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross spirv-cross value uses=loop,switch
// CAUSE: spirv-cross-hlsl spirv-cross value uses=loop,switch
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() {
    uint h = 1;
    for (uint i = 1; i; i--) { switch (0) { default: if (1) continue; } h = 0; }
    Result[0] = h;
}
