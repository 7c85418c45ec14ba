/* The marks that Go's linker leaves in a program, round one function, and a C function outside. */
	.section .go.buildinfo, "a"
	.ascii "\377 Go buildinf:"

	.text
	.globl runtime.text, main.work, runtime.etext, main
	.type main.work, %function
	.type main, %function
runtime.text:
	nop
main.work:
	ret
	.size main.work, . - main.work
runtime.etext:
	nop
main:
	ret
	.size main, . - main

	.section .note.GNU-stack, "", %progbits
