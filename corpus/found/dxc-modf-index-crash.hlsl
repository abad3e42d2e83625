// A run-time index into the whole part from `modf`, under a branch, is a segmentation fault.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: crash
// CAUSE: dxc * crash uses=modf
[numthreads(1, 1, 1)] void main() {
  uint at = 0;
  bool isRead = false;
  float2 whole;
  float2 part = modf(0, whole);
  if (isRead) at = whole[at];
}
