// A return from two loops deep becomes one exit, with no flag.
// ARGS: -T cs_6_6
// PASSES: merge-return
// FIRES: merge-return
// CHECK: func @search
// CHECK: scope
// CHECK: return
// CHECK-NEXT: }
RWStructuredBuffer<uint> Out;

uint search(uint wanted) {
  for (uint i = 0; i < 3; i++)
    for (uint j = 0; j < 3; j++)
      if (3 * i + j == wanted) return WaveActiveSum(j);
  return 99;
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = search(id * 2); }
