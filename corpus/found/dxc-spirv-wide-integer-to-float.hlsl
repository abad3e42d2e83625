// A 64-bit integer is cut to 32 bits before it becomes a float.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// PASS: front-end
// CAUSE: dxc front-end value uses=64-bit,spirv
StructuredBuffer<uint64_t> Wide : register(t1);
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data[0] = Wide[0] | 1ull << 40; }
