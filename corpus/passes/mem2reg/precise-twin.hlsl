// Of two copies of one difference, only the first reaches a precise variable, though both give its value.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg
// FIRES: mem2reg
RWStructuredBuffer<float4> Results;

void fill(float4 shown, out float4 made, inout float4 carried) {
  made = 1 - 1.1f;
  Results[0] = shown;
}

[numthreads(2, 1, 1)]
void main(uint id : SV_GroupIndex) {
  float4 plain = 0, spare = 0;
  precise float2 early = plain.y;
  precise float4 kept = 0;
  fill(plain, kept, spare);
  if (id) fill(0, plain, kept);
}
