// A groupshared variable is imported with `LinkageAttributes`, which Vulkan does not have.
// AGAINST: clang
// VERSION: clang version 23.1.3 (https://github.com/conda-forge/clangdev-feedstock 846d5eb2556c29463558d2bae20a3ef40192f71e)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: clang clang invalid detail='error: line Capability Linkage is not allowed by Vulkan specification (or requires extension)' uses=groupshared
RWStructuredBuffer<uint> Data : register(u0);
groupshared uint Shared[4];
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
  Shared[lane] = lane;
  Data[lane] = Shared[Data[lane] & 3];
}
