# No unwind tables, so nothing says where a function ends.
    .intel_syntax noprefix
    .text
    .globl _start
_start:
    call gives_up_indirectly
    call gives_up_too
    call jumps_to_neighbour
    call has_new_instruction
    call jumps_over_data
    call skips_lock
    hlt

gives_up_indirectly:
    push rbx
    call rax                    # never returns, which nothing shows
uncalled:
    sub rsp, 8
    call helper
    add rsp, 8
    ret

gives_up_too:
    push rbx
    call rax
uncalled_tail_call:
    jmp helper

jumps_to_neighbour:
    xor edi, edi
    jmp neighbour
    int3
neighbour:
    sub rsp, 8
    call helper
    add rsp, 8
    ret

has_new_instruction:
    vaddph zmm1, zmm2, [rip + buffer]
after_new_instruction:
    kmovd eax, k1
    vgf2p8affineqb zmm1, zmm2, [rax + rbx * 2 + 0x1001], 3
    call helper
    ret

jumps_over_data:
    jmp 1f
looks_like_a_call:
    .byte 0xe8
    .long helper - . - 4
1:  ret

skips_lock:
    test edi, edi
    je 1f
    lock
1:  inc dword ptr [rsi]
    ret

helper:
    ret

    .bss
buffer:
    .zero 64
