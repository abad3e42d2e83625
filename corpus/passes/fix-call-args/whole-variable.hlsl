// A pointer to a whole variable may be passed as it is.
// ARGS: -T cs_6_6
// PASSES: inline,propagate-precise,fix-call-args
// UNCHANGED: fix-call-args
RWStructuredBuffer<uint> Out;

[noinline] void bump(inout uint x) { x++; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = id;
  bump(value);
  Out[id] = value;
}
