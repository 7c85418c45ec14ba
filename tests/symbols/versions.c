/* A library with two versions of answer(), and an IFUNC. Link it with versions.map. */
int answer_old(void);
int answer_new(void);
int chosen(void) __attribute__((ifunc("choose")));

int answer_old(void)
{
	return 1;
}

int answer_new(void)
{
	return 2;
}

__asm__(".symver answer_old, answer@V1");
__asm__(".symver answer_new, answer@@V2");

__attribute__((used)) static int (*choose(void))(void)
{
	return answer_new;
}
