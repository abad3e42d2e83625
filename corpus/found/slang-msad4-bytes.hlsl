// `msad4` compares the wrong bytes of its source.
// AGAINST: slang
// VERSION: 2026.14.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: slang slangc value uses=msad4
RWStructuredBuffer<uint4> Data : register(u0);
[numthreads(1, 1, 1)] void main() {
  uint4 given = Data[0];
  Data[1] = msad4(given.x, given.yz, (uint4)0);
}
