// A pointer to a texel leaves the loop, also for threads that have no such image. Only the atomic would be undefined.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,licm
// FIRES: licm
// CHECK: texel_ptr
// CHECK: loop
RWTexture2D<uint> Out[2];

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  for (uint i = 0; i <= id; i++)
    if (id < 2) InterlockedAdd(Out[NonUniformResourceIndex(id)][uint2(id, 0)], i + 1);
}
