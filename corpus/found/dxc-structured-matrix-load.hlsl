// DXC lays this element out by columns, and reads it so through `[]`, but `Load` reads it by rows.
// ARGS: -T cs_6_0
// AGAINST: dxc
// EXPECT: differs
// KIND: value
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=Load,matrix,row-major
StructuredBuffer<row_major int2x2> Matrices;
RWStructuredBuffer<int> Corners;

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Corners[id] = Matrices.Load(id)._12 - Matrices[id]._12;
}
