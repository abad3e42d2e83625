// Each component goes round the loop on its own, and stays precise.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,scalarize,fold,dce
// FIRES: scalarize
// CHECK-COUNT-4: f32 = fadd {{.*}}!precise
// CHECK-NOT: fadd
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float4> Colors;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float4 sum = Vectors[id];
  for (uint i = 0; i < id; i++) sum += Vectors[i];
  Colors[id] = sum;
}
