// msad4 shifts its source left where it should shift right, so the last three sums are of the wrong bytes.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// PASS: front-end
// CAUSE: dxc front-end value uses=msad4,spirv
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = msad4(1, uint2(0xdbbb55fb, 0), 0).y; }
