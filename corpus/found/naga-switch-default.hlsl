// A `default` that shares its block with a `case` runs the wrong one.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// CAUSE: naga naga value uses=switch
RWStructuredBuffer<uint> Data : register(u0);
[numthreads(1, 1, 1)] void main() {
  switch (Data[0]) {
    case 1: default: Data[1] = 5; break;
    case 0: Data[1] = 7; break;
  }
}
