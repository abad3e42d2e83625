// DXC does not finish when a static array is assigned to itself.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: crash
// PASS: scalarrepl-param-hlsl
// CAUSE: dxc scalarrepl-param-hlsl crash uses=self-assignment
static int Table[2] = {2, 3};
[numthreads(1, 1, 1)] void main() {
  Table = Table;
}
