// A test shader states facts with CHECK. Word 0 of the buffer counts them, and word 1 gets the line of the last false one.
RWByteAddressBuffer results : register(u0);
// Starts as zeroes, and is free for a test to use.
RWByteAddressBuffer scratch : register(u1);

static uint checked = 0;

void check(bool holds, uint at) {
  results.Store(0, ++checked);
  if (!holds)
    results.Store(1 * 4, at);
}

#define CHECK(...) check(all(__VA_ARGS__), __LINE__)
#define NEAR(a, b) check(all(abs((a) - (b)) < 0.001), __LINE__)
// The value, hidden from constant folding.
#define HIDE(type, value) ((type)(value) + (type)results.Load(8))
#define MAIN [numthreads(1, 1, 1)] void main()
