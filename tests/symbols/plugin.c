/* A library for stage.c. Its one fault is in a function whose symbol is the string NAME. */
#ifndef NAME
#define NAME "plugin_inner"
#endif

void plugin_entry(volatile char *page);
static void inner(volatile char *page) __asm__(NAME);

static void inner(volatile char *page)
{
	*page = 1;
}

void plugin_entry(volatile char *page)
{
	inner(page);
}

/* For chain.c, a frame in a library. */
void plugin_call(void (*next)(void));

void plugin_call(void (*next)(void))
{
	next();
	__asm__ volatile("" ::: "memory");
}
