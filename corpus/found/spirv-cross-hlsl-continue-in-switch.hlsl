// A switch with only a default becomes a do-while, which captures a continue inside it.
// AGAINST: spirv-cross-hlsl
// VERSION: (Debian package)
// ARGS: -T cs_6_0 -fspv-spelling=dead-branches
// EXPECT: differs
// KIND: termination
// CAUSE: spirv-cross spirv-cross value uses=loop,spelling-dead-branches,switch
// CAUSE: spirv-cross-hlsl spirv-cross value uses=loop,spelling-dead-branches,switch
[numthreads(1, 1, 1)] void main() { for (uint i = 0xffffffffu; i; ++i) { switch (1) { case 1: if (0) { } else continue; case 0:; } } }
