// DXC loads a matrix from a raw buffer by rows and stores it by columns, so a copy transposes it.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_2
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=raw-matrix
// CAUSE: dxc front-end-or-lowering value uses=Load,Store,matrix
RWByteAddressBuffer Data : register(u0);
[numthreads(1, 1, 1)] void main() { Data.Store(16, Data.Load<int2x2>(0)); }
