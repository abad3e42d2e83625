// The array is indexed where it lies.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,copy-propagate-arrays
// FIRES: copy-propagate-arrays
// CHECK-NOT: = var
RWStructuredBuffer<uint> Out;

cbuffer Kernel { uint4 Weights[4]; };

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint4 weights[4] = Weights;
  Out[id] = weights[id & 3].y;
}
