// Only one component of one member is loaded.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,narrow-loads
// FIRES: narrow-loads
// CHECK: f32 = load
// CHECK-NOT: load
RWStructuredBuffer<float> Results;

struct Particle { float4 position; float4 velocity; uint flags[8]; };
StructuredBuffer<Particle> Particles;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Particle particle = Particles[id];
  Results[id] = particle.velocity.z;
}
