// A switch whose case ends in an if with two breaks gets a back edge.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: naga naga invalid detail='error: line Back-edges -> can only be formed between a block and a loop'
[numthreads(1, 1, 1)] void main() { switch (0) { case 0: case 1: if (0) break; else break; } }
