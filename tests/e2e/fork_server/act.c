// Does what its first argument says. Compiling with -DAT_START=CODE adds start-up code.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef AT_START
#define AT_START
#endif

// In a forked copy this is the pid of its server.
static pid_t started_as;

void *idle(void *unused) {
  pause();
  return unused;
}

void record(pid_t pid) {
  FILE *file = fopen("pids", "a");
  fprintf(file, "%d\n", pid);
  fclose(file);
}

__attribute__((constructor)) static void start(void) {
  started_as = getpid();
  AT_START;
}

static void *outlive(void *main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  exit(0);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    const char *action = argv[i];
    if (!strcmp(action, "say"))
      puts(argv[++i]);
    else if (!strcmp(action, "exit"))
      return atoi(argv[++i]);
    else if (!strcmp(action, "abort"))
      abort();
    else if (!strcmp(action, "fault"))
      *(volatile int *)8 = 0;
    else if (!strcmp(action, "hang"))
      pause();
    else if (!strcmp(action, "record-self"))
      record(getpid());
    else if (!strcmp(action, "record-server"))
      record(started_as);
    else if (!strcmp(action, "kill-server"))
      kill(started_as, SIGKILL);
    else if (!strcmp(action, "stop-server"))
      kill(started_as, SIGSTOP);
    else if (!strcmp(action, "end-main-thread")) {
      pthread_t thread;
      pthread_create(&thread, NULL, outlive, (void *)pthread_self());
      pthread_exit(NULL);
    }
  }
}
