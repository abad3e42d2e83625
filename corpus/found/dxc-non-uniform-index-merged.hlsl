// A handle that is marked non-uniform is replaced by an equal one that is not.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: contract
// PASS: gvn
// CAUSE: dxc gvn contract uses=NonUniformResourceIndex
RWStructuredBuffer<uint> Out[8] : register(u0);
StructuredBuffer<uint> In : register(t9);
[numthreads(2, 1, 1)] void main(uint tid : SV_GroupIndex) {
    uint k = (tid << 2) & 7;
    Out[NonUniformResourceIndex(k)][tid * 2 + ((In[0] != 0 ? Out[NonUniformResourceIndex(k)][tid * 2] : 0) & 1)] = 1;
}
