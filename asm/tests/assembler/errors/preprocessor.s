--- start.S
#include "defines.h"
        li      a0, SIZE(3)
