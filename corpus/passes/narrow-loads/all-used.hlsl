// Every component is needed.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,narrow-loads
// UNCHANGED: narrow-loads
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  float4 v = Vectors[id];
  Results[id] = v.x * v.y + v.z * v.w;
}
