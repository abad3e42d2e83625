// The array is copied inside a branch and read after it.
// ARGS: -T cs_6_6
// FAULT: copy-forwarded-past-dominance
// EXPECT: differs
// KIND: invalid
// PASS: copy-propagate-arrays
RWStructuredBuffer<uint> Out;

struct Row { uint cells[4]; };
StructuredBuffer<Row> Rows;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  uint cells[4];
  if (id < 6) cells = Rows[id].cells;
  if (id < 4) Out[id] = cells[id];
}
