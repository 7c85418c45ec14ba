/* Functions with the names that a C++ compiler gives. Each is called once. */

/* Box::Box(), as the complete and the base constructor. */
void construct(void) __asm__("_ZN3BoxC2Ev");
void construct_whole(void) __asm__("_ZN3BoxC1Ev") __attribute__((alias("_ZN3BoxC2Ev")));

/* Box::open(), and the part of it that is seldom run. */
void open_box(void) __asm__("_ZN3Box4openEv");
void open_box_cold(void) __asm__("_ZN3Box4openEv.cold");

/* Jar<int>::label[abi:cxx11]() and Jar<long>::label[abi:cxx11]() */
void label_int(void) __asm__("_ZN3JarIiE5labelB5cxx11Ev");
void label_long(void) __asm__("_ZN3JarIlE5labelB5cxx11Ev");

void construct(void)
{
}

void open_box_cold(void)
{
}

void open_box(void)
{
	open_box_cold();
}

void label_int(void)
{
}

void label_long(void)
{
}

int main(void)
{
	construct_whole();
	open_box();
	label_int();
	label_long();
	return 0;
}
