/* The main thread exits. Another makes the file "ready", waits for "go", and writes three times. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

volatile long word;

static void *write_word(void *unused)
{
	close(creat("ready", 0644));
	while (access("go", F_OK))
		usleep(10000);
	for (int i = 0; i < 3; i++)
		word = i;
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, write_word, NULL);
	pthread_exit(NULL);
}
