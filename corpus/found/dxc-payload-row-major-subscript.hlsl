// `[]` on a row-major matrix in a ray's payload picks a column, though `._m10` and a whole load go by rows.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T lib_6_5
// EXPECT: differs
// KIND: value
struct Payload { row_major int2x2 cells; };

[shader("miss")]
void main(inout Payload payload) {
  payload.cells[1][0] = 7;
}
