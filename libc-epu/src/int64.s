; The divisions of int64.inc as functions. The remainder comes back in the divisor's registers.
.include "functions.inc"
.include "int64.inc"

        same_functions 4, 2, 2, "u64_divmod", "i64_divmod"
