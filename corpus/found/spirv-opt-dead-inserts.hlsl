// An insert into a struct is dropped, though the struct goes on into an array that is stored.
// AGAINST: spirv-opt
// VERSION: SPIRV-Tools 2026.4 2026.4, 0
// ARGS: -T cs_6_0 -fspv-spelling=inserts
// PASSES: eliminate-dead-inserts
// EXPECT: differs
// KIND: undefined
// PASS: eliminate-dead-inserts
// CAUSE: spirv-opt eliminate-dead-inserts value
struct Item { uint2 pair; uint last; };
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() {
    Item items[2] = { { Result[1], 1, 2 }, { Result[2], 3, 4 } };
    Result[0] = items[Result[3] & 1].pair.x;
}
