// The two constants come together and fold.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,reassociate,fold,dce
// FIRES: reassociate
// CHECK: fadd {{.*}}, f32 4.0
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = (Reals[id] + 1.5) + (Reals[id + 8] + 2.5); }
