// The scope of an inlined early return becomes a plain if and else.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,simplify-cfg
// FIRES: simplify-cfg
// CHECK-NOT: scope
// CHECK: = if
// CHECK-NOT: {{scope|if \^}}
StructuredBuffer<uint> In;
RWStructuredBuffer<uint> Out;

uint pick(uint x, bool strict) {
  if (strict) return 0;
  if (x > 3) return In[x];
  return x;
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = pick(id, false); }
