// Shader model 6.9 has vectors.
// ARGS: -T cs_6_9
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,scalarize
// UNCHANGED: scalarize
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float4> Colors;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  precise float4 sum = Vectors[id];
  for (uint i = 0; i < id; i++) sum += Vectors[i];
  Colors[id] = sum;
}
