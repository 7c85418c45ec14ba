/* A 32-bit x86 program that needs no 32-bit libc. It calls getpid, lseek and exit. */
static void call(int number, int first)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(0), "d"(0) : "memory");
}

void start(void);

void start(void)
{
	call(20, 0);
	call(19, -1);
	call(1, 0);
}
