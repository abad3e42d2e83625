// A groupshared array is given an `ArrayStride`, which Vulkan forbids there.
// AGAINST: naga
// VERSION: 30.0.1
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: naga naga invalid detail='error: line Invalid explicit layout decorations on type the Workgroup storage class has an' uses=groupshared
groupshared uint Shared[4];
[numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) { Shared[lane] = lane; }
