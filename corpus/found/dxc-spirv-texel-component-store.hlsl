// A store to one component of a texel, by a subscript, is lost.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// PASS: front-end
// CAUSE: dxc front-end value uses=spirv,texture,two-subscripts
RWTexture2D<int4> Out : register(u0);
[numthreads(1, 1, 1)] void main() { Out[uint2(0, 0)][0] = 1; }
