// The same test before and after the call. No output changes when the call is copied onto both paths.
// ARGS: -T ms_6_6
// FAULT: thread-noduplicate
// EXPECT: differs
// KIND: duplication
// PASS: jump-threading
cbuffer Tile { uint Occluded; uint Size; };
struct Corner { float4 position : SV_Position; };

[outputtopology("triangle")]
[numthreads(4, 1, 1)]
void main(uint thread : SV_GroupIndex, out vertices Corner corners[4], out indices uint3 faces[2]) {
  bool shown = Occluded == 0;
  uint quads = 0;
  if (shown) quads = Size > 0;
  SetMeshOutputCounts(4 * quads, 2 * quads);
  if (shown) {
    if (thread < 4 * quads) corners[thread].position = float4(thread & 1, thread >> 1, 0, 1);
    if (thread < 2 * quads) faces[thread] = uint3(thread, thread + 1, thread + 2);
  }
}
