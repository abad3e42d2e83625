// What a callee computes for a precise out argument is not precise.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: precision
// CAUSE: glslang 'front end' precision uses=out,precise
// CAUSE: glslang 'front end' precision uses=inout,precise
RWStructuredBuffer<float> Data : register(u0);
void fill(out float x) { x = Data[1] * Data[2] + Data[3]; }
[numthreads(1, 1, 1)] void main() { precise float kept; fill(kept); Data[0] = kept; }
