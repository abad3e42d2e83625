// HLSL's `fmod` has the sign of its first operand. glslang gives it that of the second.
RWStructuredBuffer<float> Angles : register(u0);

[numthreads(8, 1, 1)]
void main(uint i : SV_DispatchThreadID) {
    Angles[i] = fmod(Angles[i], 360.0);
}
