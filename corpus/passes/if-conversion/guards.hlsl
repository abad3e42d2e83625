// A guarded division, a wave op and a [branch] all stay where they are.
// ARGS: -T cs_6_6
// PASSES: inline,sroa,mem2reg,propagate-precise,fold,simplify-cfg,dce,if-conversion
// UNCHANGED: if-conversion
RWStructuredBuffer<uint> Out;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint value = 0;
  if (id != 0) value = 100 / id;
  if (id > 2) value = WaveActiveSum(value);
  [branch] if (id > 4) value++;
  Out[id] = value;
}
