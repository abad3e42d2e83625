// The mark flows back through a call and an out parameter, and never forwards.
// ARGS: -T cs_6_6
// PASSES: propagate-precise,inline
// FIRES: propagate-precise
// CHECK-DAG: fsub {{.*}}!precise
// CHECK-DAG: fmul {{.*}}!precise
// CHECK-DAG: fadd {{.*}}!precise
// CHECK-NOT: fdiv {{.*}}!precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

void scale(float x, out float scaled) { scaled = x * 1.1; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  float scaled;
  scale(Reals[id] - 3, scaled);
  precise float sum = scaled + 0.3;
  Results[id] = sum / Reals[id + 8];
}
