// A raw buffer's InterlockedMax of a signed value is an unsigned one.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: slang slangc value uses=InterlockedMax
// CAUSE: slang slangc value uses=InterlockedMin
RWByteAddressBuffer Words : register(u0);
[numthreads(1, 1, 1)] void main() { Words.InterlockedMax(0, (int)Words.Load(4)); }
