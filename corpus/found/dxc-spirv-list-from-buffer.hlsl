// An initialiser list for an array of arrays takes an element of a buffer.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3 -Od
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: Expected Constituent type to be equal to the column type'
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { uint rows[2][2] = { { Result[1], 0 }, { 0, 0 } }; }
