// Even an empty [branch] stays.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,simplify-cfg
// CHECK: if {{.*}}!branch
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  [branch] if (id > 3) {}
  Out[id] = id;
}
