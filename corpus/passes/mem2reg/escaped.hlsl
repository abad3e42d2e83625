// A variable whose address goes to a call stays in memory.
// ARGS: -T cs_6_6
// PASSES: inline,mem2reg
// CHECK: = var
// CHECK: call @bump
RWStructuredBuffer<uint> Out;

[noinline] void bump(inout uint x) { x++; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  bump(value);
  Out[id] = value;
}
