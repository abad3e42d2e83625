// A component that is exactly zero must not discard the pixel.
// ARGS: -T ps_6_0
// FAULT: clip-discards-zero
// EXPECT: differs
// KIND: value
// PASS: scalarize
float4 main(float4 position : SV_Position) : SV_Target {
  clip(float2(uint2(position.xy) & 1));
  return float4(1, 0.5, 0.25, 1);
}
