// Nothing goes through a descriptor.
// ARGS: -T ps_6_0
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,instrument-bindless
// UNCHANGED: instrument-bindless
float4 main(float4 position : SV_Position) : SV_Target { return position; }
