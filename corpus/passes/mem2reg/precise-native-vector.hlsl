// From shader model 6.9 a precise vector stays one vector with one mark, whatever is done to its elements.
// ARGS: -T cs_6_9
// PASSES: inline,mem2reg,propagate-precise,scalarize,fold,dce
// FIRES: mem2reg
// CHECK: f32x4 = fmul {{.*}}!precise
// CHECK-NOT: fmul
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float4> Colors;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float4 v = Vectors[id] * Vectors[id + 8];
  v[id & 3] = v[2];
  Colors[id] = v;
}
