// For Direct3D a discard only makes the lane a helper.
// ARGS: -T ps_6_0
// PASSES: wrap-kill
// UNCHANGED: wrap-kill
float cutout(float alpha) {
  if (alpha < 0.5) discard;
  return alpha;
}

float4 main(float4 position : SV_Position) : SV_Target { return cutout(uint(position.x) & 1); }
