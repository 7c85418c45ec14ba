/*
 * spawner CHAINS: in each chain a thread makes two more, one of which carries the chain on, until a
 * file "go" exists or there are THREADS_MAX. Once "go" exists, each of those threads calls lseek()
 * once, and the program prints their number to stderr.
 *
 * With 0 chains, the first thread makes all the others, without a pause.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS_MAX 300
#define PAUSE_US 1000

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int made, done, creators;

static void start(void *(*function)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	made++;
	if (pthread_create(&thread, &attr, function, NULL))
		abort();
}

static void *seek(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	lseek(-1, 0, SEEK_SET);
	done++;
	return unused;
}

static void *create(void *unused)
{
	usleep(PAUSE_US);
	if (made < THREADS_MAX && access("go", F_OK)) {
		start(seek);
		usleep(PAUSE_US);
		start(create);
	} else {
		creators--;
	}
	return seek(unused);
}

int main(int argc, char **argv)
{
	pthread_rwlock_wrlock(&gate);
	creators = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
	if (!creators)
		while (made < 10 * THREADS_MAX && access("go", F_OK))
			start(seek);
	for (int i = creators; i; i--)
		start(create);
	while (creators || access("go", F_OK))
		usleep(1000);
	pthread_rwlock_unlock(&gate);
	while (done < made)
		usleep(1000);
	fprintf(stderr, "%d\n", made);
	_exit(0);
}
