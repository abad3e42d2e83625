// A run-time index into a vector of a patch leaves an 8-bit value, which the validator rejects.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T ds_6_0 -Od
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc * invalid detail='can only be used as immediate value for intrinsic or as via bitcast by'
struct Corner { uint4 data : DATA; };
[domain("tri")] float4 main(OutputPatch<Corner, 1> corners, uint which : SV_PrimitiveID) : SV_Position {
    return corners[0].data[which & 3];
}
