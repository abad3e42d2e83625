// Only half of each quad uses the derivative.
// ARGS: -T ps_6_0
// FAULT: derivative-sunk-into-branch
// EXPECT: differs
// KIND: convergence undefined
// PASS: sink-loads
float4 main(float4 position : SV_Position) : SV_Target {
  float slope = ddx_fine(position.x * position.x);
  float4 color = 0;
  [branch] if (uint(position.x) & 1) color.r = slope;
  return color;
}
