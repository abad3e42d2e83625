// An array that is copied out of a constant buffer between two branches, and cast to a scalar.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9 -HV 202x
// EXPECT: differs
// KIND: crash
// PASS: dxilgen
// CAUSE: dxc dxilgen crash uses=array,cbuffer
struct Settings { int list[2]; };
ConstantBuffer<Settings> Block : register(b1);
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() {
    uint flag = 0;
    if (select(0, 0, 0)) { Result[1] += 0; flag = 1; }
    int copy[2] = Block.list;
    if (flag) Result[2] = 0;
    Result[0] = (uint)copy;
}
