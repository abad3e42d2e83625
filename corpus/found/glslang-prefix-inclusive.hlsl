// WavePrefixSum and WavePrefixProduct count the lane's own value too.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: glslang 'front end' value uses=WavePrefixSum
// CAUSE: glslang 'front end' value uses=WavePrefixProduct
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = WavePrefixSum(Result[1]); }
