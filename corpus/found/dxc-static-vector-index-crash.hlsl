// DXC has a segmentation fault when a vector in a static array of structs is indexed at run time.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_9
// EXPECT: differs
// KIND: crash
// PASS: dxilgen
// CAUSE: dxc dxilgen crash uses=array,static,struct
struct Wide { uint64_t4 lanes; };
Wide Given;
static Wide Kept[1];
RWStructuredBuffer<uint64_t> Out : register(u0);
[numthreads(4, 1, 1)] void main(uint tid : SV_GroupIndex) {
  Kept[0].lanes[tid] ^= Given.lanes[3];
  Out[tid] = Kept[0].lanes[3 - tid];
}
