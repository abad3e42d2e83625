// vk::push_constant on a struct variable is ignored, and it is read from $Global.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0 -spirv
// EXPECT: differs
// KIND: value
// CAUSE: glslang 'front end' value uses=push-constant
struct Root { uint value; };
[[vk::push_constant]] Root root;
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = root.value; }
