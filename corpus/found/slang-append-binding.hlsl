// The elements of an append buffer that has only a register get no binding, and its counter no set.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: slang slangc invalid uses=Append
AppendStructuredBuffer<uint> Log : register(u0);
[numthreads(1, 1, 1)] void main() { Log.Append(1); }
