// A struct with an array of float3 is stored to a raw buffer with 16 bytes for each element, and not 12.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_2
// EXPECT: differs
// KIND: value
// CAUSE: slang slangc value uses=Store,array,struct
struct Pair { float3 points[2]; };
RWByteAddressBuffer Words : register(u0);
[numthreads(1, 1, 1)] void main() { Pair pair = { 1, 2, 3, 4, 5, 6 }; Words.Store<Pair>(0, pair); }
