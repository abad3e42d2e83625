// For Vulkan 1.1 a discard ends the thread. The function that held it can now be inlined.
// ARGS: -T ps_6_0 -spirv -fspv-target-env=vulkan1.1
// PASSES: wrap-kill,inline
// FIRES: wrap-kill
// CHECK-NOT: call @cutout
// CHECK: call @wrapped_kill
// CHECK: func @wrapped_kill() !noinline
// CHECK-NEXT: kill
float cutout(float alpha) {
  if (alpha < 0.5) discard;
  return alpha;
}

float4 main(float4 position : SV_Position) : SV_Target { return cutout(uint(position.x) & 1); }
