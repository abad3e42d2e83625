// -T cs_6_6
// Counts the lights that touch each tile.
#define TILE 8
#if TILE > 4
#define ROUND_DOWN(x) ((x) / TILE * TILE)
#else
#define ROUND_DOWN(x) (x)
#endif

struct Light {
    uint2 corner;
    uint reach;
    bool Touches(uint2 tile) { return all(abs(int2(corner - tile)) <= int(reach)); }
};

cbuffer Frame : register(b0) { uint lightCount; float4x4 view; };
StructuredBuffer<Light> Lights : register(t1);
RWStructuredBuffer<uint> Counts : register(u2);
groupshared uint total;

template <typename T> T Larger(T a, T b) { return a > b ? a : b; }

namespace tiles {
uint2 Origin(uint index) { return uint2(ROUND_DOWN(index * 3 + 1), index >> 1); }
}

[numthreads(TILE, 2, 1)]
void main(uint index : SV_GroupIndex)
{
    if (index == 0)
        total = 0;
    GroupMemoryBarrierWithGroupSync();

    const uint2 origin = tiles::Origin(index);
    uint mine = 0;
    [loop] for (uint i = 0; i < min(lightCount, 4u); ++i)
    {
        Light light = Lights[i];
        switch (light.reach)
        {
        case 0: continue;
        default: mine += light.Touches(origin) ? 1 : 0; break;
        }
    }
    InterlockedAdd(total, WaveIsFirstLane() ? mine : 0);
    GroupMemoryBarrierWithGroupSync();
    Counts[index] = Larger(total, mine) + origin.x; /* never less than its own */
}
