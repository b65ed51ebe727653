@ lld links the first call to the instruction that follows it.
    .syntax unified
    .thumb
    .weak absent
    .globl _start
    .type _start, %function
_start:
    bl absent
after_the_call:
    bl helper
1:  b 1b

    .type helper, %function
helper:
    bx lr
