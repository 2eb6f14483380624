# More live values than registers, across calls and in a loop.
def report(step: int, last: int) -> int:
    print(step)
    return step + last

def churn(seed: int, rounds: int) -> int:
    v0: int = 0
    v1: int = 0
    v2: int = 0
    v3: int = 0
    v4: int = 0
    v5: int = 0
    v6: int = 0
    v7: int = 0
    v8: int = 0
    v9: int = 0
    v10: int = 0
    v11: int = 0
    v12: int = 0
    v13: int = 0
    v14: int = 0
    v15: int = 0
    v16: int = 0
    v17: int = 0
    v18: int = 0
    v19: int = 0
    v20: int = 0
    v21: int = 0
    v22: int = 0
    v23: int = 0
    v24: int = 0
    v25: int = 0
    v26: int = 0
    v27: int = 0
    v28: int = 0
    v29: int = 0
    v0 = seed
    v1 = v0 * 3 % 1009
    v2 = v1 * 4 % 1009
    v3 = v2 * 5 % 1009
    v4 = v3 * 6 % 1009
    v5 = v4 * 7 % 1009
    v6 = v5 * 8 % 1009
    v7 = v6 * 9 % 1009
    v8 = v7 * 10 % 1009
    v9 = v8 * 11 % 1009
    v10 = v9 * 12 % 1009
    v11 = v10 * 13 % 1009
    v12 = v11 * 14 % 1009
    v13 = v12 * 15 % 1009
    v14 = v13 * 16 % 1009
    v15 = v14 * 17 % 1009
    v16 = v15 * 18 % 1009
    v17 = v16 * 19 % 1009
    v18 = v17 * 20 % 1009
    v19 = v18 * 21 % 1009
    v20 = v19 * 22 % 1009
    v21 = v20 * 23 % 1009
    v22 = v21 * 24 % 1009
    v23 = v22 * 25 % 1009
    v24 = v23 * 26 % 1009
    v25 = v24 * 27 % 1009
    v26 = v25 * 28 % 1009
    v27 = v26 * 29 % 1009
    v28 = v27 * 30 % 1009
    v29 = v28 * 31 % 1009
    while rounds > 0:
        v0 = report(v0, v5) % 1009
        v1 = (v1 + v10) % 1009
        v2 = (v2 + v17) % 1009
        v3 = (v3 + v24) % 1009
        v4 = (v4 + v1) % 1009
        v5 = (v5 + v8) % 1009
        v6 = (v6 + v15) % 1009
        v7 = (v7 + v22) % 1009
        v8 = (v8 + v29) % 1009
        v9 = (v9 + v6) % 1009
        v10 = report(v10, v15) % 1009
        v11 = (v11 + v20) % 1009
        v12 = (v12 + v27) % 1009
        v13 = (v13 + v4) % 1009
        v14 = (v14 + v11) % 1009
        v15 = (v15 + v18) % 1009
        v16 = (v16 + v25) % 1009
        v17 = (v17 + v2) % 1009
        v18 = (v18 + v9) % 1009
        v19 = (v19 + v16) % 1009
        v20 = report(v20, v25) % 1009
        v21 = (v21 + v0) % 1009
        v22 = (v22 + v7) % 1009
        v23 = (v23 + v14) % 1009
        v24 = (v24 + v21) % 1009
        v25 = (v25 + v28) % 1009
        v26 = (v26 + v5) % 1009
        v27 = (v27 + v12) % 1009
        v28 = (v28 + v19) % 1009
        v29 = (v29 + v26) % 1009
        rounds = rounds - 1
    return v0 + v2 + v4 + v6 + v8 + v10 + v12 + v14 + v16 + v18 + v20 + v22 + v24 + v26 + v28

print(churn(len(input()) + 5, len(input()) + 5))
