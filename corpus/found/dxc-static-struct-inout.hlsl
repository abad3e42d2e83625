// A static struct loses its initial value when it is passed as `inout`.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: undefined
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering undefined uses=inout,static,struct
// CAUSE: dxc front-end-or-lowering undefined uses=array,static,struct
struct Record { uint counts[3]; uint flag; };
static Record Kept = { 0, 0, 0, 1 };
RWStructuredBuffer<uint> Out : register(u0);
uint first(inout Record record) { return record.counts[0]; }
[numthreads(1, 1, 1)] void main() { Out[0] = first(Kept); }
