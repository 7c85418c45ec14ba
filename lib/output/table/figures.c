#include "lib/output/table/figures.h"

#include <stdio.h>

static struct value figure(struct numeral *numeral, int decimals, double number, const char *unit)
{
	snprintf(numeral->text, sizeof(numeral->text), "%.*f%s", decimals, number, unit);
	return (struct value){ VALUE_NUMERAL, .bytes = bytes_of(numeral->text) };
}

struct value figure_time(__int128 ns, struct numeral *numeral)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double size = (double)(ns < 0 ? -ns : ns);
	size_t unit = 0;

	for (; size >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1000;

	int decimals = unit ? (size < 99.95) + (size < 9.995) : 0;

	return figure(numeral, decimals, ns < 0 ? -size : size, units[unit]);
}

struct value figure_mean(__int128 sum, u64 count, struct numeral *numeral)
{
	__int128 whole = sum / count;

	/* Above 2^48 a double is too coarse for the decimal, so print the exact whole part. */
	if (whole > 1LL << 48 || whole < -(1LL << 48))
		return summing_value(whole, numeral);
	return figure(numeral, 1, (double)sum / (double)count, "");
}

struct value figure_share(__int128 part, __int128 whole, struct numeral *numeral)
{
	return figure(numeral, 1, 100 * (double)part / (double)whole, "%");
}
