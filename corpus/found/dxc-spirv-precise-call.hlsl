// What a function computes for a precise variable is not precise.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: precision
// CAUSE: dxc front-end precision uses=precise,spirv
// CAUSE: dxc dxc precision uses=precise,spirv
RWStructuredBuffer<float> Data : register(u0);
float scaled(float x) { return x * Data[2] + Data[3]; }
[numthreads(1, 1, 1)] void main() { precise float kept = scaled(Data[1]); Data[0] = kept; }
