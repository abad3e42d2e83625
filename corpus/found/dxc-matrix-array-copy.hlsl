// Assigning an array of row-major matrices to one of column-major matrices transposes each.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=array,matrix,row-major
cbuffer Block : register(b0) { row_major float2x2 ByRows[2]; }
static column_major float2x2 ByColumns[2];
float main(uint i : I) : RESULT {
  ByColumns = ByRows;
  return ByColumns[i & 1]._12;
}
