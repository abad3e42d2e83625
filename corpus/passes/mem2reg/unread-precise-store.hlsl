// Once the variable is a value, the product is seen to reach no output. It has not lost its mark.
// ARGS: -T cs_6_6 -spirv
// PASSES: mem2reg
RWStructuredBuffer<float4> Out;
StructuredBuffer<float> In;

[numthreads(2, 1, 1)]
void main(uint id : SV_GroupIndex) {
  precise float4 sums = In[id];
  if (In[id + 2] > 0) {
    sums[id] = In[id + 4] * 3.3;
    return;
  }
  Out[id] = sums;
}
