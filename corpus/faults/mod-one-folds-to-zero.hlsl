// The remainder of a float by one is its fraction.
// ARGS: -T cs_6_6
// FAULT: mod-one-folds-to-zero
// EXPECT: differs
// KIND: value
// PASS: fold
RWStructuredBuffer<float> Phase;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Phase[id] = Phase[id] % 1.0;
}
