// An element of a constant vector that is cast from bool.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -O1 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: crash
// PASS: spirv-opt
// CAUSE: dxc spirv-opt crash uses=bool
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { uint h = 0; h += ((uint4)(bool4)0)[0]; Result[0] = h; }
