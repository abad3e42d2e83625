// The load is removed but its check stays, and a later pass has the resources bound afresh.
// ARGS: -T cs_6_6
// PASSES: instrument-bindless,dce,upgrade-memory-model
// EXPECT: equivalent
StructuredBuffer<uint> In : register(t1);
globallycoherent RWStructuredBuffer<uint> Out : register(u3);

[numthreads(1, 1, 1)]
void main() {
  uint unused = In[0];
  Out[0]--;
}
