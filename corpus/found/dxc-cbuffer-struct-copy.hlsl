// A struct with an array of matrices is copied out of a constant buffer with the matrices in the wrong order.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=array,cbuffer,matrix,struct
struct Item { int3x2 list[2]; };
cbuffer Constants : register(b1) { Item Given; }
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() {
    Item item = (Item)0;
    item.list[1] = Given.list[1];
    item = Given;
    Result[0] = item.list[0][0].y;
}
