// In each scope, WaveGetLaneIndex or WaveGetLaneCount declares the built-in again.
// AGAINST: glslang
// VERSION: Glslang Version: 11:16.6.0
// ARGS: -T cs_6_0
// EXPECT: differs
// KIND: invalid
// CAUSE: glslang 'front end' invalid uses=WaveGetLaneIndex
// CAUSE: glslang 'front end' invalid uses=WaveGetLaneCount
RWStructuredBuffer<uint> Result : register(u0);
[numthreads(1, 1, 1)] void main() { if (Result[1]) Result[0] = WaveGetLaneIndex(); else Result[2] = WaveGetLaneIndex(); }
