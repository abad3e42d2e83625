// A subscript of a cast vector is taken from the vector before the cast.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T cs_6_0 -spirv -fspv-target-env=vulkan1.3
// EXPECT: differs
// KIND: invalid
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: Result type (OpTypeInt) does not match the type that results'
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: OpAccessChain result type <id> (OpTypeInt) does not match the type'
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: Expected arithmetic operands to have the same bit width as'
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: Expected int scalar or vector type as operand: IMul operand'
// CAUSE: dxc dxc invalid detail='generated SPIR-V is invalid: Expected int scalar or vector type as operand: IAdd operand'
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { Result[0] = ((uint2)float2(Result[1], 2.5))[0] + 1; }
