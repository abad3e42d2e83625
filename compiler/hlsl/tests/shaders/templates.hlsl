// -HV 2021
#include "check.hlsli"

struct Maths { template <typename T> static T twice(T x); };
template <typename T> T Maths::twice(T x) { return x + x; }

template <typename T> struct Kind { static const int value = 0; };
template <> struct Kind<float> { static const int value = 1; };
template <typename T, int N> struct Kind<vector<T, N> > { static const int value = 10 * N + Kind<T>::value; };

template <uint N> struct Fibonacci { static const int value = Fibonacci<N - 1>::value + Fibonacci<N - 2>::value; };
template <> struct Fibonacci<1> { static const int value = 1; };
template <> struct Fibonacci<0> { static const int value = 0; };

template <bool Holds, typename T> struct If {};
template <typename T> struct If<true, T> { using type = T; };
template <typename T> typename If<sizeof(T) == 4, int>::type bytes(T) { return 4; }
template <typename T> typename If<sizeof(T) == 8, int>::type bytes(T) { return 8; }

template <typename T> int which(T) { return 1; }
template <typename T, int N> int which(vector<T, N>) { return 2; }
template <> int which<uint>(uint) { return 3; }
int which(bool) { return 4; }

template <typename T, uint N> T total(T items[N]) {
  T sum = 0;
  for (uint i = 0; i < N; i++) sum += items[i];
  return sum;
}

template <typename T, int N = 2> struct Stack {
  T items[N];
  T top();
  template <typename U> U top_as() { return (U)top(); }
};
template <typename T, int N> T Stack<T, N>::top() { return items[N - 1]; }
template <typename T> using Triple = Stack<T, 3>;
template <template <typename> class Trait> int of_float() { return Trait<float>::value; }

MAIN {
  int one = HIDE(int, 1);
  CHECK(Kind<int>::value + Kind<float3>::value == 31);
  CHECK(Fibonacci<20>::value == 6765);
  CHECK(bytes(one) + bytes((double)one) == 12);
  CHECK(which(one) == 1);
  CHECK(which(one.xx) == 2);
  CHECK(which((uint)one) == 3);
  CHECK(which(one > 0) == 4);
  float parts[3] = {one, 2, 0.5};
  CHECK(total(parts) == 3.5);
  Triple<float> triple = {parts};
  CHECK(triple.top() + triple.top_as<int>() == 0.5);
  Stack<Stack<int> > nested = {1, 2, 3, 4};
  CHECK(nested.top().top() == 4);
  CHECK(of_float<Kind>() == 1);
  __decltype(parts[0]) two = Maths::twice(parts[0]);
  CHECK(two == 2);
  CHECK((std::is_same<__decltype(two), float>::value && !std::is_same<int, uint>::value));
}
