// What is stored in an array, and read from it into a precise variable, is not precise.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: precision
// CAUSE: dxc front-end precision uses=array,precise,spirv
RWStructuredBuffer<float> Data : register(u0);
[numthreads(1, 1, 1)] void main() { float row[2]; row[1] = Data[1] * Data[2] + Data[3]; precise float kept = row[1]; Data[0] = kept; }
