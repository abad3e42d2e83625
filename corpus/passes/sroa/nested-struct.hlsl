// Members of members become variables, and a precise one stays precise.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise
// FIRES: sroa
// CHECK-NOT: = var
// CHECK: fmul {{.*}}!precise
StructuredBuffer<float> Reals;
RWStructuredBuffer<float> Results;

struct Span { precise float low; float high; };
struct Box { Span sides[2]; };

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Box box;
  box.sides[0].low = Reals[id] * 3;
  box.sides[1].high = Reals[id] + 1;
  Results[id] = box.sides[0].low - box.sides[1].high;
}
