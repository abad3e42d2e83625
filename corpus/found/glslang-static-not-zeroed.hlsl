// A static with no initialiser is left undefined, where HLSL makes it zero.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: undefined
// CAUSE: glslang 'front end' value ops=none uses=static
RWStructuredBuffer<uint> Result : register(u0);
static uint Count;
[numthreads(1, 1, 1)] void main() { Result[0] = Count; }
