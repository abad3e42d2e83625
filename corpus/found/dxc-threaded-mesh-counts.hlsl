// Jump threading copies `SetMeshOutputCounts`, and the validator rejects the second call.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T ms_6_6
// EXPECT: differs
// KIND: duplication
// PASS: jump-threading
// CAUSE: dxc jump-threading duplication uses=SetMeshOutputCounts
// CAUSE: dxc jump-threading value uses=SetMeshOutputCounts
cbuffer Block : register(b0) { uint Wanted; }
RWStructuredBuffer<uint> Out : register(u0);
[outputtopology("line")] [numthreads(1, 1, 1)] void main() {
  bool isWanted = Wanted != 0;
  if (isWanted) Out[0] = 1;
  SetMeshOutputCounts(0, 0);
  if (isWanted) Out[1] = 2;
}
