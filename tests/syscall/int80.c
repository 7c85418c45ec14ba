/* A 64-bit x86 program that calls getpid and lseek by their 32-bit numbers, then by their own. */
#include <unistd.h>

static long call32(long number, long first, long second)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(0) : "memory");
	return number;
}

int main(void)
{
	const long pid = call32(20, 0, 0);

	call32(19, -1, 7);
	return pid != getpid() || lseek(-2, 8, SEEK_END) != -1;
}
