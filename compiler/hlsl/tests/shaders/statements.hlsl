// -HV 2021
#include "check.hlsli"

int fall(int selector) {
  int sum = 0;
  switch (selector) {
    int shared_by_cases;
  case 0: sum += 1;
  default: sum += 10;
  case 1:
  case 2: shared_by_cases = 100; sum += shared_by_cases; break;
  case 3: if (sum == 0) return -1; else break;
  case 4: { sum += 1000; case 5: sum += 10000; }
  }
  return sum;
}

int next_ticket() {
  static int ticket = HIDE(int, 40);
  return ticket++;
}

static int first = HIDE(int, 2);
static int second = first * 3;
static int unset;

MAIN {
  int zero = HIDE(int, 0);
  CHECK(fall(zero) == 111);
  CHECK(fall(zero + 9) == 110);
  CHECK(fall(zero + 2) == 100);
  CHECK(fall(zero + 3) == -1);
  CHECK(fall(zero + 4) == 11000);
  CHECK(fall(zero + 5) == 10000);

  int sum = 0;
  for (int i = zero; i < 10; i++) {
    switch (i) {
    case 1: continue;
    case 2: break;
    default: sum += i;
    }
    if (i == 5) break;
    sum += 100;
  }
  CHECK(sum == 412);
  int turns = zero;
  do { if (++turns < 3) continue; } while (turns < 2);
  CHECK(turns == 2);
  while (int left = 4 - turns) turns += left > 0;
  CHECK(turns == 4);

  CHECK(next_ticket() == 40);
  CHECK(next_ticket() == 41);
  CHECK(second + unset == 6);
}
