// A return from inside a counted loop, with more of the body after it.
// ARGS: -T cs_6_6
// FAULT: merge-return-spins-outer-loop
// EXPECT: differs
// KIND: termination
// PASS: merge-return
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

uint find(uint wanted) {
  uint sum = 0;
  for (uint i = 0; i < 6; i++) {
    if (i == wanted) return sum;
    sum += In[i];
  }
  return ~sum;
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = find(id); }
