// Loops over arrays, of the kinds that get run-time checks. To audit them:
//
//   clang-22 -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fno-strict-aliasing -fno-builtin \
//     -S -emit-llvm benchmarks/array_loops.c
//   scevsmt audit array_loops.ll --printer access-info

#include <stddef.h>
#include <stdint.h>

void add(int *a, int *b, int *c, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[i] + c[i];
}

void addu(int *a, int *b, unsigned n) {
  for (unsigned i = 0; i < n; i++)
    a[i] += b[i];
}

void addz(double *a, double *b, size_t n) {
  for (size_t i = 0; i < n; i++)
    a[i] = b[i] * 2;
}

void down(short *a, short *b, long n) {
  for (long i = n - 1; i >= 0; i--)
    a[i] = b[i];
}

void rev(int *a, int *b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[n - 1 - i];
}

void stencil(float *a, float *b, int n) {
  for (int i = 1; i < n - 1; i++)
    a[i] = b[i - 1] + b[i] + b[i + 1];
}

void stride2(int *a, int *b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[2 * i] + b[2 * i + 1];
}

void strided(int *a, int *b, int n, int s) {
  for (int i = 0; i < n; i++)
    a[i * s] = b[i * s];
}

void stridel(int *a, int *b, long n, long s) {
  for (long i = 0; i < n; i++)
    a[i] = b[i * s];
}

void cond(int *a, int *b, int *c, int n) {
  for (int i = 0; i < n; i++)
    if (c[i])
      a[i] = b[i];
}

void condl(int *a, int *b, char *c, long n) {
  for (long i = 0; i < n; i++)
    if (c[i])
      a[i] = b[i];
}

void fork(int *a, int *b, int *c, int *d, int n) {
  for (int i = 0; i < n; i++)
    a[i] = (d[i] ? b : c)[i];
}

void inv(int *a, int *b, int *k, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[i] + *k;
}

void invst(int *a, int *s, int n) {
  for (int i = 0; i < n; i++)
    *s += a[i];
}

void mat(int *a, int *b, int n, int m) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      a[i * m + j] += b[j];
}

void mat2(int a[][64], int b[][64], int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 64; j++)
      a[i][j] = b[j][i];
}

void off(int *a, int *b, unsigned o, unsigned n) {
  for (unsigned i = 0; i < n; i++)
    a[i + o] = b[i];
}

void le(int *a, int *b, unsigned n) {
  for (unsigned i = 0; i <= n; i++)
    a[i] = b[i];
}

void narrow(char *a, char *b, int n) {
  uint8_t j = 0;
  for (int i = 0; i < n; i++)
    a[i] = b[j++];
}

void ptrs(int *a, int *e, int *b) {
  while (a != e)
    *a++ = *b++ + 1;
}

void ptrlt(char *a, char *e, char *b) {
  for (; a < e; a += 3, b += 4) {
    a[0] = b[0];
    a[1] = b[1];
    a[2] = b[2];
  }
}

void early(int *a, int *b, int n) {
  for (int i = 0; i < n; i++) {
    if (!b[i])
      break;
    a[i] = b[i];
  }
}

void earlyl(int *a, int *b, size_t n) {
  for (size_t i = 0; i < n; i++) {
    if (!b[i])
      break;
    a[i] = b[i];
  }
}

void two(int *a, int *b, long n, long m) {
  for (long i = 0; i < n; i++) {
    if (i == m)
      break;
    a[i] = b[i];
  }
}
struct P {
  int x, y;
  char z;
};

void st(struct P *a, struct P *b, int n) {
  for (int i = 0; i < n; i++) {
    a[i].x = b[i].y;
    a[i].z = b[i].z;
  }
}

void widen(long *a, char *b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[i];
}

void rest(int *restrict r, int *a, int *b, int n) {
  for (int i = 0; i < n; i++) {
    r[i] = r[i + 1];
    a[i] = b[i];
  }
}
int G[1000], H[1000];

void glob(int *p, int n) {
  for (int i = 0; i < n; i++)
    G[i] = p[i] + H[i];
}

void fixed(int *a, int *b) {
  for (int i = 0; i < 1024; i += 2)
    a[i] = b[i + 1];
}

void dist(int *a, int n, int d) {
  for (int i = 0; i < n; i++)
    a[i + d] = a[i] + 1;
}

void step3(int *a, int *b, unsigned long n) {
  for (unsigned long i = 0; i < n; i += 3)
    a[i] = b[i];
}

void cnt(int *a, int *b, unsigned n) {
  while (n--)
    *a++ = *b++;
}

void shrt(int *a, int *b, short n) {
  for (short i = 0; i < n; i++)
    a[i] = b[i];
}

void tri(int *a, int *b, int n) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      a[j] += b[i * n + j];
}
