// Variables written in a loop become its parameters and results.
// ARGS: -T cs_6_6
// PASSES: inline,mem2reg
// FIRES: mem2reg
// CHECK-NOT: = var
// CHECK: = loop
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint sum = 0;
  for (uint i = 0; i < id; i++) {
    if (i == 2) continue;
    sum += i;
  }
  Out[id] = sum;
}
