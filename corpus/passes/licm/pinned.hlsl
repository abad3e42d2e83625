// A division that the loop guards, a wave op and a load that the loop overwrites all stay.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,licm
// CHECK: loop
// CHECK-DAG: udiv
// CHECK-DAG: wave_reduce
// CHECK-DAG: load
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  for (uint i = 0; i < id; i++) Out[id] += 100 / id + WaveActiveSum(id);
}
