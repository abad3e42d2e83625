// Lanes that return early wait for the rest at the end of a scope.
// ARGS: -T cs_6_6
// PASSES: inline
// FIRES: inline
// CHECK-NOT: call
// CHECK: scope
// CHECK-NOT: call
RWStructuredBuffer<uint> Out;

uint clampedSum(uint x) {
  if (x > 5) return 5;
  return WaveActiveSum(x);
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = WaveActiveMax(clampedSum(id)); }
