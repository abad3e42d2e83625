// The closed form of a sum is computed in `i33`, which DXIL does not have.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: invalid
// PASS: indvars
// CAUSE: dxc indvars invalid uses=loop
int main(uint n : N) : RESULT {
  int sum = 0;
  while (int k = n--) sum += k;
  return sum;
}
