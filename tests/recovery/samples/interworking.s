@ Both modes, with literals and a table among the code. Linked for ARMv4T, it needs veneers.
    .syntax unified
    .arch armv4t
    .text
    .arm
    .globl _start
    .type _start, %function
_start:
    push {r4, lr}
    bl in_thumb
    cmp r0, #2
    ldrls pc, [pc, r0, lsl #2]
    b 3f
    .word 1f, 2f, 3f
1:  ldr r0, =0xe12fff1e         @ reads as bx lr
2:  add r0, r0, #1
3:  b 3b
    .ltorg

    .section .text.thumb, "ax"
    .thumb
    .globl in_thumb
    .type in_thumb, %function
in_thumb:
    push {r4, lr}
    bl in_arm
    pop {r4}
    pop {r1}
    bx r1

    .section .text.arm, "ax"
    .arm
    .globl in_arm
    .type in_arm, %function
in_arm:
    mov r0, #1
    bx lr
