// The load must see the buffer as it was before the store.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,sink-loads
// CHECK: load
// CHECK: store
// CHECK: if ^
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint old = Out[id];
  Out[id] = 0;
  if (id > 5) Out[id + 8] = old;
}
