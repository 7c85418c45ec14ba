/* x86-64 functions whose exits cannot be found, each for another reason. None is ever run. */

	.macro function name, code:vararg
	.globl \name
	.protected \name
	.type \name, @function
\name:	\code
	.size \name, . - \name
	.endm

	.text
	function plain, ret
	function prefixed_return, ds ret
	function far_return, lretq
	function prefixed_jump, .byte 0x3e, 0xeb, plain - . - 1
	function there_and_back, jmp back
	function back, jmp there_and_back
	function into_nowhere, jmp .Lnowhere
	function retpoline, .byte 0xe8, 0, 0, 0, 0, 0xc3 /* a call of the ret after it */
	function undecodable, .byte 0x06, 0x90, 0x90, 0xc3
	function unended, xor %eax, %eax

	/* Code that belongs to no function. */
	.fill 32, 1, 0x90
nowhere:
.Lnowhere:
	ret

	/* Each of these functions jumps to the next. */
	.macro link
	function link\@, jmp . + 2
	.endm
	function chain, jmp . + 2
	.rept 64
	link
	.endr
	function last_link, ret
