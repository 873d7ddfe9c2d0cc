// Three parts, chosen by a macro: a large library, a plugin, and a tool that uses both.
#include <dlfcn.h>
#include <stdio.h>

#if defined(LIBRARY)

// Enough code to span several huge pages, with a function in the middle of it.
__asm__(".text\n.fill 5000000, 1, 0\n.p2align 4");
int answer(void) { return LIBRARY; }
__asm__(".text\n.fill 5000000, 1, 0\n.p2align 4");

#elif defined(PLUGIN)

// Never called, so lazy binding does not miss it.
void undefined(void);
void unused(void) { undefined(); }

#else

int answer(void);

int main(int argc, char **argv) {
  // Built without -fPIE, this makes the tool's own stub the function's address.
  int (*volatile function)(void) = answer;
  printf("answer %d\n", function());
  return argc > 1 && !dlopen(argv[1], RTLD_LAZY);
}

#endif
