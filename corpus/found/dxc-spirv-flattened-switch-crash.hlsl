// A switch with [flatten] and a break inside an if.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: crash
// PASS: front-end
// CAUSE: dxc front-end crash uses=attribute,switch
[numthreads(1, 1, 1)] void main() { [flatten] switch (0) { case 0: if (1) break; } }
