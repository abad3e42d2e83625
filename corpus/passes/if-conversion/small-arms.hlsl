// Both arms are cheap and harmless.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,if-conversion
// FIRES: if-conversion
// CHECK-NOT: if ^
// CHECK: select
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value;
  if (id > 3) value = id * 3;
  else value = id + 7;
  Out[id] = value;
}
