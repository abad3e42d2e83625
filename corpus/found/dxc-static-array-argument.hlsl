// An `in` array is not copied when it is a static, so the callee sees its own write to that static.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=array-parameter,static
static int Table[2] = { 1, 2 };
int overwriteThenRead(int copy[2]) {
  Table[1] = 7;
  return copy[1];
}
int main() : RESULT { return overwriteThenRead(Table); }
