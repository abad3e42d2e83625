// The loop stores to the address that it loads from.
// ARGS: -T cs_6_6
// FAULT: licm-hoists-mutable-load
// EXPECT: differs
// KIND: value
// PASS: licm
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  [loop] for (uint i = 0; i < 4; i++) Out[id] = Out[id] * 3 + i;
}
