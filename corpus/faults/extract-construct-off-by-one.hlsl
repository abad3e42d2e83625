// The component just after a vector operand.
// ARGS: -T cs_6_6
// FAULT: extract-construct-off-by-one
// EXPECT: differs
// KIND: invalid
// PASS: fold
StructuredBuffer<float> Reals;
StructuredBuffer<float4> Vectors;
RWStructuredBuffer<float> Results;

float alpha(float4 color) { return color.w; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Results[id] = alpha(float4(Vectors[id].xyz, Reals[id])); }
