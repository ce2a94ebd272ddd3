/* Puts the bitcode of inlines.h into the module. */
.macro embed lanes
  .balign 16
  .globl jit_inline_\lanes, jit_inline_end_\lanes
  .hidden jit_inline_\lanes, jit_inline_end_\lanes
jit_inline_\lanes:
  .incbin "inline_\lanes\().bc"
jit_inline_end_\lanes:
.endm

  .section .rodata
  embed 2
  embed 4
  embed 8
  .section .note.GNU-stack, "", @progbits
