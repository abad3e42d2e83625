cbuffer Constants : register(b0) { uint Rounds; };
RWStructuredBuffer<uint> Out : register(u0);
groupshared uint Sums[8];
[numthreads(8, 1, 1)]
void main(uint i : SV_GroupIndex) {
    uint sum = Out[i];
    for (uint round = 0; round < Rounds % 3 + 1; round++)
        sum += WavePrefixSum(sum);
    Sums[i] = sum;
    GroupMemoryBarrierWithGroupSync();
    Out[i] = Sums[7 - i];
}
