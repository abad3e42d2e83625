// A row of a column-major matrix of 16-bit numbers is read as if they had 32 bits: from byte 12 for byte 6.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_2 -enable-16bit-types
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=16-bit,matrix
struct Item { uint16_t3x4 m; };
StructuredBuffer<Item> Items : register(t1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = Items[0].m[0].y; }
