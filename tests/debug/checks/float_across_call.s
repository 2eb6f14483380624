main:   fcvt.s.w ft3, zero
        call     f              # CAUSE: this call need not preserve ft and fa registers
        fmul.s   fa0, ft3, ft3  # HERE: ft3 is used, but a call may have overwritten its value
f:      ret
