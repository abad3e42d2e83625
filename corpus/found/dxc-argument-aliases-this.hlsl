// An `in` struct is not copied when it is also the object of the method, so it sees the method's write.
// AGAINST: dxc
// VERSION: libdxcompiler.so: 1.10(1.9.0.0)
// ARGS: -T vs_6_0
// EXPECT: differs
// KIND: value
// PASS: front-end-or-lowering
// CAUSE: dxc front-end-or-lowering value uses=method,self-argument
struct Counter {
  uint count;
  uint replace(Counter old, uint next) {
    count = next;
    return old.count;
  }
};
uint main(uint next : NEXT) : RESULT {
  Counter counter = { 0 };
  return counter.replace(counter, next);
}
