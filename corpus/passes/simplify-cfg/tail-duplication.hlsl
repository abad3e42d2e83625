// The product moves onto each path, where it folds.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,simplify-cfg,fold,dce
// FIRES: simplify-cfg
// CHECK-NOT: imul
// CHECK: i32 25
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint scale = 2;
  if (id & 1) scale = 5;
  uint area = scale * scale;
  Out[id] = area;
}
