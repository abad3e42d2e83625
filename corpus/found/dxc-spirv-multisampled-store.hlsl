// A store to one sample of an RWTexture2DMS.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_7 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: UniformConstant OpVariable <id> has illegal type.'
RWTexture2DMS<uint> Image : register(u0);
[numthreads(1, 1, 1)] void main() { Image.sample[0][uint2(0, 0)] = 1; }
