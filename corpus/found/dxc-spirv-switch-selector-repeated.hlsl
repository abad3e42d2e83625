// A [branch] switch becomes a chain of ifs, each of which evaluates the selector again.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: value
// CAUSE: dxc front-end value uses=attribute,spirv,switch
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() {
  uint next = Result[1];
  [branch] switch (next++) { case 0: Result[2] = 5; break; case 1: Result[2] = 6; break; }
  Result[0] = next;
}
