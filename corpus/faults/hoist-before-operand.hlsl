// Both arms start alike, but with a step that cannot be hoisted.
// ARGS: -T cs_6_6
// FAULT: hoist-before-operand
// EXPECT: differs
// KIND: invalid
// PASS: gvn
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint divisor = In[id] | 1;
  if (id & 1) Out[id] = 1000 / divisor + 1;
  else Out[id + 8] = 1000 / divisor + 1;
}
