// A `return` from an inner loop leaves a branch that is no structured exit.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0 -HV 202x
// EXPECT: differs
// KIND: invalid
// CAUSE: slang slangc invalid detail='error: line block <ID> exits the selection headed by <ID> but not via a'
RWStructuredBuffer<uint> Result : register(u0);
void leave(inout uint h) {
  for (int i = 0; i < 1; i += 1)
    if (i) { for (;;) { if (h) break; return; } }
  h += 1;
}
[numthreads(1, 1, 1)] void main() { uint h = Result[0]; leave(h); Result[0] = h; }
