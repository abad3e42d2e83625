// A no-duplicate op is no tail to copy, though each path knows its operands.
// ARGS: -T ms_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,simplify-cfg
// CHECK: set_mesh_output_counts
// CHECK-NOT: set_mesh_output_counts
cbuffer Tile { uint Shown; };
struct Corner { float4 position : SV_Position; };

[outputtopology("triangle")]
[numthreads(3, 1, 1)]
void main(uint thread : SV_GroupIndex, out vertices Corner corners[3], out indices uint3 faces[1]) {
  uint count = 0;
  if (Shown) count = 1;
  SetMeshOutputCounts(3, count);
  corners[thread].position = thread;
  if (thread < count) faces[0] = uint3(0, 1, 2);
}
