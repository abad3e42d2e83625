// vk::offset is ignored.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0 -spirv
// EXPECT: differs
// KIND: value
// CAUSE: glslang 'front end' value uses=offset
struct Item { uint first; [[vk::offset(16)]] uint second; };
StructuredBuffer<Item> Items : register(t1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = Items[0].second; }
