main:   li   a0, 5
        jal  twice      # CAUSE: overwrites ra
        mv   s0, a0
twice:  add  a0, a0, a0
        ret             # HERE: nothing called it
