/* Four threads that make and join short-lived threads, until the process is killed. */
#include <pthread.h>
#include <unistd.h>

static void *leave(void *nothing)
{
	return nothing;
}

static void *churn(void *nothing)
{
	for (pthread_t thread; !pthread_create(&thread, NULL, leave, NULL);)
		pthread_join(thread, NULL);
	return nothing;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, churn, NULL);
	return pause();
}
