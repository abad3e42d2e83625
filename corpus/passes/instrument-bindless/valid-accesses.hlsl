// Every access calls the one check, and a valid one runs as before.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,instrument-bindless
// FIRES: instrument-bindless
// CHECK-COUNT-3: call @check_descriptor
// CHECK: func @check_descriptor
// CHECK-NOT: func
RWStructuredBuffer<uint> Out;

Buffer<uint> Texels[2];
ByteAddressBuffer Bytes;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) { Out[id] = Texels[NonUniformResourceIndex(id & 1)][id & 3] + Bytes.Load(4 * (id & 3)); }
