// The coordinates of SampleCmpBias, made by every lane of the quad, are moved into the branch that samples. Those of Sample are not, unless precise.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_8
// EXPECT: differs
// KIND: undefined
// PASS: instcombine
// CAUSE: dxc * value uses=SampleCmpBias
// CAUSE: dxc instcombine value uses=Sample,precise
Texture2D<float> Picture : register(t1);
SamplerComparisonState Nearby : register(s2);
RWStructuredBuffer<float> Data : register(u0);
cbuffer Constants : register(b3) { uint2 Place; }
[numthreads(4, 1, 1)] void main(uint tid : SV_GroupIndex) {
    float2 uv = Place;
    if (tid) Data[tid] = Picture.SampleCmpBias(Nearby, uv, 0, 0);
}
