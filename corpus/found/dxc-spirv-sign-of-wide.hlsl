// The sign of a 64-bit integer is an SSign with a 32-bit result.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc dxc invalid uses=64-bit,sign,spirv
StructuredBuffer<int64_t> Wide : register(t1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = sign(Wide[0]); }
