// An initialiser list that takes a vector of a constant buffer apart mixes up its types.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc dxc invalid uses=cbuffer,spirv,struct
struct Pair { uint64_t wide; bool4 flags; };
cbuffer Constants : register(b1) { uint4 Params; uint64_t2 Wide; }
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Pair pair = { Wide[0], Params }; Result[0] = pair.flags.x; }
