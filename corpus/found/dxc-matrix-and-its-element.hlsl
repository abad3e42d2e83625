// Passing a matrix as `out` and one of its elements as `inout` gives bitcode that is not valid.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: invalid
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering invalid uses=inout,matrix
void put(out float3x2 whole, inout float element, uint row) { whole[row].x = element; }
void main(uint row : ROW) {
  float3x2 m = 0;
  put(m, m[0].y, row);
}
