// An inout argument is passed by reference, so the function's store shows before it returns.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// PASS: front-end
// CAUSE: dxc front-end value uses=inout,spirv
// CAUSE: dxc front-end value uses=out,spirv
RWStructuredBuffer<uint> Result : register(u0);
uint swap(inout uint x) { x = 77; return Result[1]; }
[numthreads(1, 1, 1)] void main() { Result[0] = swap(Result[1]); }
