/* Preloaded, this sets a process's wall clock ahead by the seconds in the file CLOCK_AHEAD, which
   holds one 64-bit integer and may change at any time. No namespace can shift that clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

static int (*true_time)(clockid_t, struct timespec *);
static volatile int64_t *ahead;

static int64_t seconds_ahead(void) {
  if (!true_time) {
    int file = open(getenv("CLOCK_AHEAD"), O_RDONLY);
    ahead = mmap(NULL, sizeof *ahead, PROT_READ, MAP_SHARED, file, 0);
    true_time = dlsym(RTLD_NEXT, "clock_gettime");
  }
  return *ahead;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int64_t shift = seconds_ahead();
  int status = true_time(clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += shift;
  return status;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec fine;
  int status = clock_gettime(CLOCK_REALTIME, &fine);
  TIMESPEC_TO_TIMEVAL(now, &fine);
  return status;
}

/* Fast DDS waits until a time on the wall clock, which the kernel must be given as its own. */
int pthread_cond_timedwait(pthread_cond_t *event, pthread_mutex_t *lock, const struct timespec *end) {
  if (end->tv_sec < 1000000000) return pthread_cond_clockwait(event, lock, CLOCK_MONOTONIC, end);
  struct timespec truly = {end->tv_sec - seconds_ahead(), end->tv_nsec};
  return pthread_cond_clockwait(event, lock, CLOCK_REALTIME, &truly);
}

int pthread_mutex_timedlock(pthread_mutex_t *lock, const struct timespec *end) {
  struct timespec truly = {end->tv_sec - seconds_ahead(), end->tv_nsec};
  return pthread_mutex_clocklock(lock, CLOCK_REALTIME, &truly);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *end) {
  struct timespec truly = {end->tv_sec - seconds_ahead(), end->tv_nsec};
  return sem_clockwait(semaphore, CLOCK_REALTIME, &truly);
}
