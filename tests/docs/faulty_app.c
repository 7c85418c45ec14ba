/* The ./app of the cookbook: it leaks 3000 bytes, and one thread waits for a lock that main holds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

static void leak(void)
{
	block = malloc(1000);
}

static void tidy(void)
{
	block = malloc(1000);
	free(block);
}

static void *wait_for_lock(void *unused)
{
	fprintf(stderr, "tids %d %d\n", gettid(), getpid());
	pthread_mutex_lock(&lock);
	return unused;
}

int main(void)
{
	pthread_t waiter;

	for (int i = 0; i < 3; i++) {
		tidy();
		leak();
	}
	pthread_mutex_lock(&lock);
	pthread_create(&waiter, NULL, wait_for_lock, NULL);
	usleep(300000);
	pthread_mutex_unlock(&lock);
	return pthread_join(waiter, NULL);
}
