// A method of an array element works on a copy of it.
// ARGS: -T cs_6_6
// PASSES: inline,propagate-precise,fix-call-args
// FIRES: fix-call-args
// CHECK: copy_memory
// CHECK-NEXT: call
// CHECK-NEXT: copy_memory
RWStructuredBuffer<uint> Out;

struct Counter {
  uint count;
  [noinline] void add(uint amount) { count += amount; }
};

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Counter counters[2] = { 1, 2 };
  counters[id & 1].add(id);
  Out[id] = counters[0].count * 100 + counters[1].count;
}
