// `throws N` calls a method once. The method throws if N is above 3, and main() catches that.
#include <cstdlib>

struct Gate {
	unsigned int limit;

	void pass(unsigned int count, const char *why);
};

__attribute__((noinline, weak)) void Gate::pass(unsigned int count, const char *why)
{
	if (count > limit)
		throw why;
}

int main(int argc, char **argv)
{
	char why[] = "too many";
	Gate gate = { 3 };

	try {
		gate.pass(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0, why);
	} catch (const char *) {
		return 1;
	}
	return 0;
}
