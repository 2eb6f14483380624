// A switch in a loop: a stack machine that counts the steps of Collatz sequences.

#include "guest.h"

enum { PUSH, GET, SET, ADD, MULTIPLY, AND, HALVE, EQUAL, JUMP, JUMP_IF, HALT };
enum { NUMBER, STEPS };

static const uint8_t program[] = {
    /*  0 */ GET, NUMBER, PUSH, 1, EQUAL, JUMP_IF, 40,
    /*  7 */ GET, STEPS, PUSH, 1, ADD, SET, STEPS,
    /* 14 */ GET, NUMBER, GET, NUMBER, PUSH, 1, AND, JUMP_IF, 28,
    /* 23 */ HALVE, SET, NUMBER, JUMP, 0,
    /* 28 */ PUSH, 3, MULTIPLY, PUSH, 1, ADD, SET, NUMBER, JUMP, 0, HALT, HALT,
    /* 40 */ GET, STEPS, HALT,
};

static NOINLINE uint32_t interpret(const uint8_t *code, uint32_t argument) {
    uint32_t stack[16], *top = stack, variables[2] = {argument, 0};
    for (const uint8_t *at = code;;) {
        switch (*at++) {
        case PUSH: *++top = *at++; break;
        case GET: *++top = variables[*at++]; break;
        case SET: variables[*at++] = *top--; break;
        case ADD: top--, top[0] += top[1]; break;
        case MULTIPLY: top--, top[0] *= top[1]; break;
        case AND: top--, top[0] &= top[1]; break;
        case HALVE: *top >>= 1; break;
        case EQUAL: top--, top[0] = top[0] == top[1]; break;
        case JUMP: at = code + *at; break;
        case JUMP_IF: at = *top-- ? code + *at : at + 1; break;
        default: return *top;
        }
    }
}

static uint32_t work(uint32_t percent) {
    uint32_t checksum = 0;
    for (uint32_t number = 1; number <= 500 * percent; number++) checksum += interpret(program, number);
    return checksum;
}
