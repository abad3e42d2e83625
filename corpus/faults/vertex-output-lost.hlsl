// Each vertex takes the outputs as they are when it is emitted.
// ARGS: -T gs_6_6
// FAULT: vertex-output-lost
// EXPECT: differs
// KIND: undefined
// PASS: dse
struct Vertex { float4 position : SV_Position; };

[maxvertexcount(2)]
void main(line Vertex ends[2], inout LineStream<Vertex> stream) {
  stream.Append(ends[1]);
  stream.Append(ends[0]);
}
