// An array of vectors is loaded from a buffer as if it had two dimensions.
// AGAINST: spirv-cross-hlsl
// VERSION: (main branch, July 2026)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: spirv-cross-hlsl spirv-cross value uses=array,struct
// CAUSE: spirv-cross-hlsl spirv-cross value uses=matrix
struct Pair { uint4 rows[2]; };
RWStructuredBuffer<Pair> Data : register(u0);
[numthreads(1, 1, 1)] void main() {
  uint4 first[2] = Data[1].rows, second[2] = Data[2].rows;
  Data[0].rows[0] = first[1] - second[1];
}
