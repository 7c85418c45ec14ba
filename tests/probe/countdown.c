/* A recursion whose function tests its argument before it makes a frame. */
static volatile int last;

__attribute__((noinline, weak)) int countdown(int left);

int countdown(int left)
{
	if (__builtin_expect(left <= 0, 1))
		return 0;
	last = countdown(left - 1);
	return last + 1;
}

int main(void)
{
	return countdown(4) != 4;
}
