// -T ps_6_6 -enable-16bit-types
Texture2D<float4> Albedo[2] : register(t0);
SamplerState Linear : register(s4);
ByteAddressBuffer Tints : register(t5);
enum Blend { Add, Multiply };
static const float Weights[3] = { 0.25, 0.5, 2.5e-1f };

float4 main(float4 position : SV_Position, float2 uv : UV, nointerpolation uint kind : KIND) : SV_Target {
    precise float3x2 basis = float3x2(uv, ddx(uv), 1.0, -1.0);
    half4 colour = (half4)Albedo[NonUniformResourceIndex(kind & 1)].Sample(Linear, mul(position.xyz, basis));
    clip(colour.a - 0.5h);
    int taps = 0;
    do {
        colour.rgb *= (half)Weights[taps];
    } while (++taps < 3 && kind == Multiply);
    return colour + Tints.Load<float4>(kind * 16);
}
