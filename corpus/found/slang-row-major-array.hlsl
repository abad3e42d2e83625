// row_major is ignored on an array of matrices, though not on one matrix.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: slang slangc value uses=array,matrix,row-major
cbuffer Constants : register(b1) { row_major float4x2 List[1]; uint Last; }
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = Last; }
