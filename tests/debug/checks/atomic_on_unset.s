main:   addi     sp, sp, -4
        amoadd.w t0, zero, (sp) # CAUSE: this loads stack memory that nothing has written
        bnez     t0, main       # HERE: t0 is used, but its value comes from uninitialised stack
