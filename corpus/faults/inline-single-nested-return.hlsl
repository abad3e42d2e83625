// The only return of the callee is inside a loop.
// ARGS: -T cs_6_6 -O2
// FAULT: inline-single-nested-return
// EXPECT: differs
// KIND: invalid
// PASS: inline
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

uint firstSetBit(uint bits) {
  for (uint i = 0;; i++) {
    if (((bits | 16) >> i) & 1) return i;
  }
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = firstSetBit(In[id]); }
